"""Turning what an analyzer says into drafts, whatever format it came in."""

from collections.abc import Iterable
from typing import NamedTuple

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
    line: int | None,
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
        line=max(line or 0, 0),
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
