"""Turning what an analyzer says into drafts, whatever format it came in."""

import posixpath
import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple
from urllib.parse import unquote

from crossjudge.state.errors import UsageError
from crossjudge.state.findings import Category, Draft, Severity

MOST_FINDINGS = 10_000

_LONGEST_NAME = 80
_LONGEST_TITLE = 160
_LONGEST_TEXT = 2_000
_MOST_QUOTED_LINES = 5
_LONGEST_QUOTE = 500
# Grounding takes anything shorter for a whole line, and an analyzer may quote one token.
_SHORTEST_QUOTE = 6

# What stands in a recorded output for the folder in which an analyzer ran.
SCRATCH_ROOT = "/reviewed"

_FILE_URI = re.compile(r"file:(?://(?:localhost)?(?=/|[A-Za-z]:))?", re.IGNORECASE)
_DRIVE = re.compile(r"/?([A-Za-z]:)(?=/|$)")
_SCHEME = re.compile(r"[A-Za-z][A-Za-z0-9+.-]+://")


class Imported(NamedTuple):
    tool: str
    # The family of the model that made the findings, if one did.
    family: str | None
    drafts: tuple[Draft, ...]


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


def _quote(snippet: str) -> str | None:
    """Its start only, unmarked, since the quote must stand in the source."""
    lines = snippet[:_LONGEST_QUOTE].strip("\r\n").split("\n")[:_MOST_QUOTED_LINES]
    quote = "\n".join(lines)
    return quote if len("".join(quote.split())) >= _SHORTEST_QUOTE else None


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


def _normalised(path: str) -> str:
    if _SCHEME.match(path):
        return path
    path = path.replace("\\", "/").removeprefix("//?/")
    if drive := _DRIVE.match(path):
        path = drive[1].upper() + path[drive.end() :]
    path = posixpath.normpath(path)
    return "" if path == "." else path
