"""What the formats' readers share: JSON read within limits into models, and drafts made of them."""

import json
import posixpath
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Annotated, Any, NamedTuple, TypeVar
from urllib.parse import unquote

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
from crossjudge.state.findings import Category, Draft, Severity
from crossjudge.text.encoding import well_formed
from crossjudge.text.nesting import check_nesting

Item = TypeVar("Item")
Read = TypeVar("Read", bound=BaseModel)

MOST_CHARACTERS = 50_000_000
MOST_FINDINGS = 10_000
# What stands in a recorded output for the folder in which an analyzer ran.
SCRATCH_ROOT = "/reviewed"

_MOST_NESTING = 64
_CONTENT = re.compile(r"[^\s\ufeff]")
_FENCE = re.compile(r"\A\s*+```\w*(?=\r?\n)")
_MEND = "Correct it, or have the tool write its findings again."
_EXPECTED = {"string_type": "text", "tuple_type": "a list", "missing": "a list"}


_LONGEST_NAME = 80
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


def joined(found: Iterable[Imported]) -> list[Imported]:
    drafts: dict[tuple[str, str | None], list[Draft]] = {}
    for each in found:
        tool = clipped(" ".join(each.tool.split()), _LONGEST_NAME)
        drafts.setdefault((tool, each.family), []).extend(each.drafts)
    check_count(sum(map(len, drafts.values())))
    return [Imported(tool, family, tuple(own)) for (tool, family), own in drafts.items()]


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
    title = ": ".join(part for part in (clipped(code.strip(), _LONGEST_NAME), headline) if part)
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


def clipped(text: str, most: int) -> str:
    return text if len(text) <= most else text[: most - 1] + "…"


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
