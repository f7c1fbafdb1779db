"""JSON from outside, read within limits into models whose errors name the place and a cure."""

import json
import re
from dataclasses import dataclass
from typing import Annotated, Any, TypeVar

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    FailFast,
    ValidationError,
    model_validator,
)
from pydantic.alias_generators import to_camel

from crossjudge.state.base import Frozen, Json
from crossjudge.state.errors import UsageError
from crossjudge.text.encoding import well_formed
from crossjudge.text.nesting import check_nesting

Item = TypeVar("Item")
Read = TypeVar("Read", bound=BaseModel)

MOST_CHARACTERS = 50_000_000

_MOST_NESTING = 64
_CONTENT = re.compile(r"[^\s\ufeff]")
_FENCE = re.compile(r"\A\s*+```\w*(?=\r?\n)")
_MEND = "Correct it, or have the tool write its findings again."
_EXPECTED = {"string_type": "text", "tuple_type": "a list", "missing": "a list"}


class UnreadableError(ValueError):
    """Raised in a validator, with words that follow the value's place."""

    def __init__(self, problem: str, cure: str = _MEND) -> None:
        self.problem, self.cure = problem, cure


def _whole_number(given: Any) -> int:
    """Protocol buffers may write a whole number as a string, and JavaScript with ".0"."""
    if not re.fullmatch("-?[0-9]{1,9}", digits := str(given).removesuffix(".0")):
        raise UnreadableError("is not a whole number of at most 999,999,999")
    return int(digits)


Text = Annotated[str, AfterValidator(well_formed)]
Number = Annotated[int, BeforeValidator(_whole_number)]
Many = Annotated[tuple[Item, ...], FailFast()]


class Model(Frozen):
    """Declares only the members that are used. One that is null counts as missing."""

    model_config = ConfigDict(extra="ignore", alias_generator=to_camel)

    @model_validator(mode="before")
    @classmethod
    def _without_nulls(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        return {key: value for key, value in given.items() if value is not None}


@dataclass(frozen=True)
class Document:
    raw: Any
    # Where it starts, in a text that holds several.
    line: int | None = None

    @property
    def names(self) -> set[str]:
        return set(self.raw) if isinstance(self.raw, dict) else set()

    def read(self, model: type[Read]) -> Read:
        try:
            return model.model_validate(self.raw)
        except ValidationError as invalid:
            first = invalid.errors()[0]
        steps = (f"[{step}]" if isinstance(step, int) else f".{step}" for step in first["loc"])
        place = "".join(steps).lstrip(".")
        if isinstance(cause := first.get("ctx", {}).get("error"), UnreadableError):
            raise self.error(cause.problem, cause.cure, at=place)
        raise self.error(f"is not {_EXPECTED.get(first['type'], 'an object')}", at=place)

    def error(self, problem: str, cure: str = _MEND, *, at: str = "") -> UsageError:
        where = f" on line {self.line}" if self.line else ""
        return UsageError(f"{at or 'The JSON'}{where} {problem}.", cure)


def parse_documents(text: str) -> list[Document]:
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
        documents.append(Document(raw, line))
    if not documents:
        raise UsageError(
            "There is nothing to read, which is also what a tool that crashed leaves behind.",
            "Check that the tool ran; if it found nothing, give its SARIF or an empty list, [].",
        )
    return documents if len(documents) > 1 else [Document(documents[0].raw)]


def _decode(text: str, start: int, line: int) -> tuple[Any, int]:
    try:
        raw, end = _DECODER.raw_decode(text, start)
        check_nesting(raw, _MOST_NESTING)
    except json.JSONDecodeError as error:
        raise UsageError(
            f"Line {error.lineno}, column {error.colno} is not JSON ({error.msg}).",
            "Check that the tool finished, and that nothing but its JSON was kept.",
        ) from None
    except RecursionError:
        raise Document(None, line).error(f"is nested more than {_MOST_NESTING} deep") from None
    except ValueError as error:
        raise Document(None, line).error(f"cannot be read: {error}") from None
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
