"""Findings and the verdicts on them."""

from datetime import date
from typing import Literal, get_args

from crossjudge.state.base import Frozen

Severity = Literal["critical", "important", "minor"]
Category = Literal["bug", "security", "perf", "convention", "maintainability"]
Threshold = Literal["critical", "important", "minor", "never"]
Vote = Literal["confirm", "refute", "abstain"]
Status = Literal["confirmed", "rejected", "unconfirmed"]

# Gravest first.
SEVERITIES: tuple[Severity, ...] = get_args(Severity)
CATEGORIES: tuple[Category, ...] = get_args(Category)


class Draft(Frozen):
    """A finding as its finder put it."""

    path: str
    line: int
    severity: Severity
    category: Category
    title: str
    rationale: str
    quote: str | None = None
    fix: str | None = None


class SourceLine(Frozen):
    number: int
    text: str


class Grounded(Draft):
    """A draft that code has held against the source."""

    grounded: bool
    # Why it is not grounded, or where it was moved from.
    grounding: str | None = None
    # "old" when the offending line is one that the change removes.
    side: Literal["new", "old"] = "new"
    excerpt: tuple[SourceLine, ...] = ()
    fingerprint: str


class Verdict(Frozen):
    seat: str
    verdict: Vote
    reason: str
    quote: str | None = None
    confidence: float | None = None
    strict: bool = False


class Waiver(Frozen):
    fingerprint: str
    reason: str
    expires: date | None = None


class Finding(Grounded):
    id: str
    origin: str
    family: str
    status: Status
    verdicts: tuple[Verdict, ...]
    killed_by: str | None = None
    kill_reason: str | None = None
    same_as: tuple[str, ...] = ()
    waiver: Waiver | None = None
    blocks: bool = False
    reused: bool = False
