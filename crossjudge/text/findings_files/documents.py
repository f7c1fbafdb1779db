"""JSON from outside, read within limits and with the place of every value known."""

import json
import re
from dataclasses import dataclass
from typing import Any

from crossjudge.state.base import Json
from crossjudge.state.errors import UsageError
from crossjudge.text.encoding import well_formed
from crossjudge.text.nesting import check_nesting

MOST_CHARACTERS = 50_000_000
MOST_NESTING = 64

_LARGEST_NUMBER = 999_999_999
_CONTENT = re.compile(r"[^\s\ufeff]")
_FENCE = re.compile(r"\A\s*+```\w*(?=\r?\n)")
_MEND = "Correct it, or have the tool write its findings again."


@dataclass(frozen=True, slots=True)
class Value:
    """A missing member is a Value too, and reads like null."""

    raw: Any
    path: str = ""
    # Where its document starts, in a text that holds several.
    line: int | None = None

    def __bool__(self) -> bool:
        return self.raw is not None

    def __getitem__(self, key: str) -> "Value":
        return Value(self._object().get(key), f"{self.path}.{key}".lstrip("."), self.line)

    def has(self, key: str) -> bool:
        return isinstance(self.raw, dict) and key in self.raw

    def names(self) -> set[str]:
        return set(self._object())

    def elements(self) -> list["Value"]:
        return [self._element(index) for index in range(len(self._list()))]

    def objects(self) -> list["Value"]:
        elements = self.elements()
        for element in elements:
            if not isinstance(element.raw, dict):
                raise element.error("is not an object")
        return elements

    def at(self, index: int | None) -> "Value":
        if index is None or not 0 <= index < len(self._list()):
            return Value(None, f"{self.path}[{index}]", self.line)
        return self._element(index)

    def text(self) -> str:
        if self and not isinstance(self.raw, str):
            raise self.error("is not text")
        return well_formed(self.raw or "")

    def number(self) -> int | None:
        """Protocol buffers may write a whole number as a string, and JavaScript with ".0"."""
        if not self:
            return None
        digits = str(self.raw).removesuffix(".0")
        if not re.fullmatch("-?[0-9]{1,9}", digits):
            raise self.error(f"is not a whole number of at most {_LARGEST_NUMBER:,}")
        return int(digits)

    def error(self, problem: str, cure: str = _MEND) -> UsageError:
        where = f" on line {self.line}" if self.line else ""
        return UsageError(f"{self.path or 'The JSON'}{where} {problem}.", cure)

    def _object(self) -> Json:
        if self and not isinstance(self.raw, dict):
            raise self.error("is not an object")
        return self.raw or {}

    def _list(self) -> list[Any]:
        if self and not isinstance(self.raw, list):
            raise self.error("is not a list")
        return self.raw or []

    def _element(self, index: int) -> "Value":
        return Value(self.raw[index], f"{self.path}[{index}]", self.line)


def parse_documents(text: str) -> list[Value]:
    """One JSON value, or several in a row as in JSON Lines."""
    if len(text) > MOST_CHARACTERS:
        raise UsageError(
            f"The findings take more than {MOST_CHARACTERS:,} characters.",
            "Run the tool on the changed files only.",
        )
    # A reply that was copied from a chat keeps its fence.
    if (fence := _FENCE.match(text)) and text.rstrip().endswith("\n```"):
        text = "\n" * fence[0].count("\n") + text.rstrip()[fence.end() : -3]
    documents = []
    line, start, end = 1, 0, 0
    while content := _CONTENT.search(text, end):
        line += text.count("\n", start, content.start())
        start = content.start()
        raw, end = _decode(text, start, line)
        documents.append(Value(raw, line=line))
    if not documents:
        raise UsageError(
            "There is nothing to read, which is also what a tool that crashed leaves behind.",
            "Check that the tool ran; if it found nothing, give its SARIF or an empty list, [].",
        )
    return documents if len(documents) > 1 else [Value(documents[0].raw)]


def _decode(text: str, start: int, line: int) -> tuple[Any, int]:
    try:
        raw, end = _DECODER.raw_decode(text, start)
        check_nesting(raw, MOST_NESTING)
    except json.JSONDecodeError as error:
        raise UsageError(
            f"Line {error.lineno}, column {error.colno} is not JSON ({error.msg}).",
            "Check that the tool finished, and that nothing but its JSON was kept.",
        ) from None
    except RecursionError:
        raise Value(None, line=line).error(f"is nested more than {MOST_NESTING} deep") from None
    except ValueError as error:
        raise Value(None, line=line).error(f"cannot be read: {error}") from None
    return raw, end


def _unambiguous(pairs: list[tuple[str, Any]]) -> Json:
    """A second "results" would silently replace the first."""
    members = dict(pairs)
    if len(members) != len(pairs):
        for key, value in pairs:
            if members[key] != value:
                raise ValueError(f"the key {key[:40]!a} has two values")
    return members


_DECODER = json.JSONDecoder(object_pairs_hook=_unambiguous, strict=False)
