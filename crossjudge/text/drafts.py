"""Reading findings and verdicts as models word them."""

import re
from collections.abc import Callable, Collection, Mapping
from typing import Any, NamedTuple, TypeVar

from crossjudge.state.base import Json
from crossjudge.state.findings import Category, Draft, Severity, Verdict, Vote
from crossjudge.text.answers import (
    MalformedReplyError,
    Word,
    items_of,
    optional_text,
    present_text,
    required_text,
    spelling,
)

Ruled = TypeVar("Ruled")

_SEVERITIES: Mapping[Severity, str] = {
    "critical": "blocker blocking severe fatal p0",
    "important": "high major medium moderate error warning significant serious p1 p2",
    "minor": "low nit nitpick trivial info note suggestion p3",
}
_CATEGORIES: Mapping[Category, str] = {
    "bug": "bugs correctness logic logic_error error defect crash error_handling concurrency"
    " race_condition reliability regression functional",
    "security": "vulnerability vuln sec injection privacy",
    "perf": "performance efficiency speed",
    "convention": "conventions style naming formatting lint consistency best_practice",
    "maintainability": "readability design complexity refactor quality code_quality duplication"
    " documentation docs test tests testing",
}
_VOTES: Mapping[Vote, str] = {"confirm": "confirmed", "refute": "refuted", "abstain": "abstained"}
_LINE = re.compile(r"\s*L?([0-9]{1,9})(?:\.0)?(?:\s*-\s*L?[0-9]+)?\s*")


def severity_of(word: str) -> Severity | None:
    return _meaning(word, _SEVERITIES)


def category_of(word: str) -> Category | None:
    return _meaning(word, _CATEGORIES)


def read_drafts(answer: Json) -> list[Draft]:
    """One unreadable finding spoils the reply, since dropping it would hide a defect."""
    return [_draft(item) for item in items_of(answer, "findings")]


class Annotated(NamedTuple):
    draft: Draft
    extras: dict[str, str | None]


def read_annotated(answer: Json, extras: Collection[str]) -> list[Annotated]:
    return [
        Annotated(_draft(item), {name: optional_text(item, name) for name in extras})
        for item in items_of(answer, "findings")
    ]


class Ballot(NamedTuple):
    verdicts: dict[str, Verdict]
    unrecognized: int


def read_verdicts(answer: Json, asked: Collection[str], seat: str) -> Ballot:
    items = items_of(answer, "verdicts")
    return Ballot(*rulings_in(items, asked, lambda item: _verdict(item, seat), lambda v: v.verdict))


def rulings_in(
    items: list[Json],
    asked: Collection[str],
    read: Callable[[Json], Ruled | None],
    gist: Callable[[Ruled], object],
) -> tuple[dict[str, Ruled], int]:
    """By id, with a count of those that are unreadable, unasked for, or at odds in their gist."""
    by_id: dict[str, list[Ruled | None]] = {}
    unknown_ids = 0
    for item in items:
        if item.get("id") is None or item.get("verdict") is None:
            raise MalformedReplyError('a verdict has no "id" or no "verdict"')
        if (finding := str(item["id"]).strip()) in asked:
            by_id.setdefault(finding, []).append(read(item))
        else:
            unknown_ids += 1
    verdicts = {
        finding: first
        for finding, (first, *others) in by_id.items()
        if first and all(other and gist(other) == gist(first) for other in others)
    }
    return verdicts, unknown_ids + len(by_id) - len(verdicts)


def _draft(item: Json) -> Draft:
    severity = severity_of(required_text(item, "severity"))
    category = category_of(required_text(item, "category"))
    if not severity or not category:
        raise MalformedReplyError("a finding has an unknown severity or category")
    if not (line := _LINE.fullmatch(str(item.get("line")))):
        raise MalformedReplyError('a finding\'s "line" is not a line number')
    return Draft(
        path=required_text(item, "path"),
        line=int(line[1]),
        severity=severity,
        category=category,
        title=required_text(item, "title").strip(),
        rationale=present_text(item, "rationale"),
        quote=optional_text(item, "quote"),
        fix=optional_text(item, "fix"),
    )


def _verdict(item: Json, seat: str) -> Verdict | None:
    if not (vote := _meaning(str(item["verdict"]), _VOTES)):
        return None
    return Verdict(
        seat=seat,
        verdict=vote,
        reason=present_text(item, "reason"),
        quote=optional_text(item, "quote"),
        confidence=_share(item.get("confidence")),
    )


def _share(value: Any) -> float | None:
    """Confidence decides nothing, so an odd one is dropped rather than refused."""
    if isinstance(value, bool) or not isinstance(value, int | float) or not 0 <= value <= 100:
        return None
    return round(float(value if value <= 1 else value / 100), 4)


def _meaning(word: str, synonyms: Mapping[Word, str]) -> Word | None:
    spelt = spelling(word)
    return next((key for key, alike in synonyms.items() if spelt in (key, *alike.split())), None)
