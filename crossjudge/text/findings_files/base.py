"""What the formats' readers share: JSON read within limits into models, and drafts made of them."""

import json
import posixpath
import re
from collections.abc import Sequence
from functools import cache
from typing import Annotated, Any, NamedTuple, TypeVar
from urllib.parse import unquote

from pydantic import AliasPath, BeforeValidator, FailFast, Field, ValidationError, model_validator
from pydantic.alias_generators import to_camel

from crossjudge.state.base import Frozen, dig
from crossjudge.state.errors import UsageError
from crossjudge.state.findings import Category, Draft, Severity
from crossjudge.text.answers import DECODER
from crossjudge.text.encoding import well_formed
from crossjudge.text.nesting import check_nesting
from crossjudge.text.wording import clipped

Item = TypeVar("Item")
Read = TypeVar("Read", bound=Frozen)
Many = Annotated[tuple[Item, ...], FailFast()]
# Protocol buffers may write a whole number as a string, and JavaScript with ".0". `true` is none.
Number = Annotated[int, Field(gt=-(10**9), lt=10**9), BeforeValidator(str)]

MOST_CHARACTERS = 50_000_000
MOST_FINDINGS = 10_000
LONGEST_NAME = 80

_MOST_NESTING = 64
_CONTENT = re.compile(r"[^\s\ufeff]")
_FENCE = re.compile(r"\A\s*+```\w*(?=\r?\n)")
_MEND = "Correct it, or have the tool write its findings again."
# Where pydantic's words are Python's and not JSON's.
_OUR_WORDS = {
    "tuple_type": "should be a list",
    "model_type": "should be an object",
    "missing": "is missing",
}

_LONGEST_TITLE = 160
_LONGEST_TEXT = 2_000
_MOST_QUOTED_LINES = 5
_LONGEST_QUOTE = 500
# Grounding takes anything shorter for a whole line, and an analyzer may quote one token.
_SHORTEST_QUOTE = 6

_FILE_URI = re.compile(r"file:(?://(?:localhost)?(?=/|[A-Za-z]:))?", re.IGNORECASE)
_DRIVE = re.compile(r"/?([A-Za-z]:)(?=/|$)")
_SCHEME = re.compile(r"[A-Za-z][A-Za-z0-9+.-]+://")


class UnreadableError(ValueError):
    """Raised in a validator, with words that follow the value's place, and perhaps a cure."""


class Model(Frozen, extra="ignore", alias_generator=to_camel):
    """Declares only the members that are used."""

    @model_validator(mode="before")
    @classmethod
    def _has_sound_paths(cls, given: Any) -> Any:
        """Pydantic would take a member for missing if what should hold it is of another type."""
        for path in _paths(cls):
            holder = given
            for depth, step in enumerate(path[1:], 1):
                if (holder := dig(holder, path[depth - 1])) is None:
                    break
                if not isinstance(holder, list if step == 0 else dict):
                    place = ".".join(map(str, path[:depth]))
                    raise UnreadableError(f'has the wrong type at "{place}"')
        return given


def at(path: str, default: Any = "") -> Any:
    """A field that is read from further down, as in "fixes.0.description"."""
    steps: list[Any] = [0 if step == "0" else step for step in path.split(".")]
    return Field(default, validation_alias=AliasPath(*steps))


@cache
def _paths(model: type[Model]) -> list[list[str | int]]:
    aliases = (field.validation_alias for field in model.model_fields.values())
    return [alias.path for alias in aliases if isinstance(alias, AliasPath)]


class Document(NamedTuple):
    raw: Any
    # Where it starts, in a text that holds several.
    line: int | None = None

    @property
    def names(self) -> set[str]:
        return set(self.raw) if isinstance(self.raw, dict) else set()

    def read(self, model: type[Read]) -> Read:
        try:
            return model.model_validate(_cleaned(self.raw))
        except ValidationError as invalid:
            first = invalid.errors()[0]
        steps = (f"[{step}]" if isinstance(step, int) else f".{step}" for step in first["loc"])
        place = "".join(steps).lstrip(".")
        if cause := first.get("ctx", {}).get("error"):
            raise self.error(*cause.args, place=place)
        problem = _OUR_WORDS.get(first["type"]) or first["msg"].removeprefix("Input ")
        raise self.error(problem, place=place)

    def error(self, problem: str, cure: str = _MEND, *, place: str = "") -> UsageError:
        where = f" on line {self.line}" if self.line else ""
        return UsageError(f"{place or 'The JSON'}{where} {problem}.", cure)


class Imported(NamedTuple):
    tool: str
    # The family of the model that made the findings, if one did.
    family: str | None
    drafts: tuple[Draft, ...]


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


def check_count(count: int) -> None:
    if count > MOST_FINDINGS:
        raise UsageError(
            f"There are {count:,} findings, and at most {MOST_FINDINGS:,} can be read.",
            "Run the tool on the changed files only, or with fewer rules.",
        )


def diagnostic(
    *,
    path: str,
    line: int,
    severity: Severity,
    category: Category,
    code: str,
    message: str,
    about: str = "",
    snippet: str = "",
    fix: str = "",
) -> Draft:
    """`about` describes the rule, where `message` describes this breach of it."""
    message, about = message.strip(), about.strip()
    headline = " ".join((message or about).partition("\n")[0].split())
    title = ": ".join(part for part in (clipped(code.strip(), LONGEST_NAME), headline) if part)
    rationale = "\n\n".join(dict.fromkeys(part for part in (message, about) if part))
    return Draft(
        path=path,
        line=max(line, 0),
        severity=severity,
        category=category,
        title=clipped(title, _LONGEST_TITLE) or "A finding without a message",
        rationale=clipped(rationale, _LONGEST_TEXT),
        quote=_quote(snippet),
        fix=clipped(fix, _LONGEST_TEXT) if fix.strip() else None,
    )


def from_uri(uri: str) -> str:
    """Many tools write plain paths here, so "#" and "?" are taken as part of the name."""
    scheme = _FILE_URI.match(uri)
    return unquote(uri[scheme.end() :] if scheme else uri)


def is_absolute(path: str) -> bool:
    path = path.replace("\\", "/")
    return path.startswith("/") or bool(_DRIVE.match(path) or _SCHEME.match(path))


def relative_to(path: str, roots: Sequence[str]) -> str:
    """A path under no root stays absolute, so that it is not mistaken for another file."""
    path = _normalised(from_uri(path) if path.lower().startswith("file:/") else path)
    for root in map(_normalised, roots):
        prefix = root.rstrip("/") + "/"
        start = f"{path}/"[: len(prefix)]
        on_windows = _DRIVE.match(root)
        if root and (start == prefix or (on_windows and start.lower() == prefix.lower())):
            return path[len(prefix) :]
    return path


def _decode(text: str, start: int, line: int) -> tuple[Any, int]:
    try:
        raw, end = DECODER.raw_decode(text, start)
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


def _cleaned(value: Any) -> Any:
    """A member that is null counts as missing."""
    if isinstance(value, dict):
        return {key: _cleaned(item) for key, item in value.items() if item is not None}
    if isinstance(value, list):
        return [_cleaned(item) for item in value]
    return well_formed(value) if isinstance(value, str) else value


def _quote(snippet: str) -> str | None:
    """Its start only, unmarked, since the quote must stand in the source."""
    lines = snippet[:_LONGEST_QUOTE].strip("\r\n").split("\n")[:_MOST_QUOTED_LINES]
    quote = "\n".join(lines)
    return quote if len("".join(quote.split())) >= _SHORTEST_QUOTE else None


def _normalised(path: str) -> str:
    if _SCHEME.match(path):
        return path
    path = path.replace("\\", "/").removeprefix("//?/")
    if drive := _DRIVE.match(path):
        path = drive[1].upper() + path[drive.end() :]
    path = posixpath.normpath(path)
    return "" if path == "." else path
