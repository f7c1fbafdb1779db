"""What each seat found, and what that cost."""

from decimal import Decimal
from typing import NamedTuple

from crossjudge.state.base import Frozen
from crossjudge.state.intervals import Interval
from crossjudge.state.walk import Choice


class Sitter(NamedTuple):
    """A name that is given to another model is another seat."""

    seat: str
    model: str
    family: str


class Call(NamedTuple):
    # The first run of those that were forked or reused from one another.
    lineage: str
    ok: bool
    replied: bool
    cost: Decimal | None
    # None for a call that failed, or whose reply was copied.
    seconds: float | None


class Find(NamedTuple):
    by: Sitter
    lineage: str
    status: str | None
    # Names the defect, if no other seat found it.
    only: str | None
    decision: Choice | None
    votes: dict[Sitter, str]


class SeatStats(Frozen):
    """A share or a cost is None if it is unknown, or if there is nothing to divide by."""

    seat: str
    model: str
    family: str
    runs: int
    findings: int
    confirmed: int
    rejected: int
    confirm_rate: float | None
    accepted: int
    dismissed: int
    deferred: int
    accepted_share: float | None
    unique: int
    unique_accepted: int
    calls: int
    failed_calls: int
    cost_usd: float | None
    walked_cost_usd: float | None
    cost_per_accepted_usd: float | None
    cost_per_unique_accepted_usd: float | None
    latency_median_s: float | None
    latency_p95_s: float | None
    judged: int
    judge_confirm_rate: float | None
    judge_agreement: float | None
    decoys: int
    decoys_confirmed: int
    # By the name of the share.
    intervals: dict[str, Interval]


class Stats(Frozen):
    runs: int
    walked_runs: int
    # Best value first.
    seats: tuple[SeatStats, ...]
    answer: tuple[str, ...]
    # Runs that are left out because they do not match their hashes.
    damaged: tuple[str, ...]
