"""From a seat's calls and findings to its figures, and what they say about its price."""

from collections import Counter
from collections.abc import Iterator, Sequence
from decimal import Decimal
from math import ceil, inf
from statistics import median
from typing import NamedTuple

from crossjudge.evaluation.intervals import Interval, wilson
from crossjudge.state.base import Frozen
from crossjudge.state.walk import Choice
from crossjudge.text.wording import plural

_FEWEST_DECISIONS = 10
_AGREEING = {("confirm", "accept"), ("refute", "dismiss")}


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


def seat_stats(
    sitter: Sitter,
    runs: int,
    calls: Sequence[Call],
    finds: Sequence[Find],
    decoys: Sequence[bool],
    *,
    priced: bool,
) -> SeatStats:
    """`finds` are every seat's. A seat that is not `priced` was paid for outside the ledger."""
    own = [find for find in finds if find.by == sitter]
    statuses, decisions = Counter(f.status for f in own), Counter(f.decision for f in own)
    alone = [find for find in own if find.only]
    alone_accepted = len({find.only for find in alone if find.decision == "accept"})
    votes = [(v, f.decision) for f in finds if (v := f.votes.get(sitter)) in ("confirm", "refute")]
    tested = [pair for pair in votes if pair[1] in ("accept", "dismiss")]
    shares = {
        "confirm_rate": wilson(statuses["confirmed"], statuses["confirmed"] + statuses["rejected"]),
        "accepted_share": wilson(decisions["accept"], decisions["accept"] + decisions["dismiss"]),
        "judge_confirm_rate": wilson(sum(vote == "confirm" for vote, _ in votes), len(votes)),
        "judge_agreement": wilson(sum(pair in _AGREEING for pair in tested), len(tested)),
    }
    values = {name: share.value for name, share in shares.items() if share}
    # Only what was spent on these can be set against what was accepted.
    walked = {find.lineage for find in finds if find.decision in ("accept", "dismiss")}
    walked_cost = _cost([call for call in calls if call.lineage in walked]) if priced else None
    seconds = sorted(call.seconds for call in calls if call.seconds is not None)
    return SeatStats(
        **sitter._asdict(),
        runs=runs,
        findings=len(own),
        confirmed=statuses["confirmed"],
        rejected=statuses["rejected"],
        accepted=decisions["accept"],
        dismissed=decisions["dismiss"],
        deferred=decisions["defer"],
        unique=len({find.only for find in alone}),
        unique_accepted=alone_accepted,
        calls=len(calls),
        failed_calls=sum(not call.ok for call in calls),
        cost_usd=_per(_cost(calls) if priced else None, 1),
        walked_cost_usd=_per(walked_cost, 1),
        cost_per_accepted_usd=_per(walked_cost, decisions["accept"]),
        cost_per_unique_accepted_usd=_per(walked_cost, alone_accepted),
        latency_median_s=round(median(seconds), 3) if seconds else None,
        latency_p95_s=round(seconds[ceil(0.95 * len(seconds)) - 1], 3) if seconds else None,
        judged=len(votes),
        decoys=len(decoys),
        decoys_confirmed=sum(decoys),
        intervals={name: share for name, share in shares.items() if share},
        confirm_rate=values.get("confirm_rate"),
        accepted_share=values.get("accepted_share"),
        judge_confirm_rate=values.get("judge_confirm_rate"),
        judge_agreement=values.get("judge_agreement"),
    )


def by_value(seat: SeatStats) -> tuple[float, int, int, str]:
    cost = inf if seat.cost_per_accepted_usd is None else seat.cost_per_accepted_usd
    return cost, -seat.accepted, -seat.confirmed, seat.seat


def labels(seats: Sequence[SeatStats]) -> list[str]:
    names = Counter(seat.seat for seat in seats)
    return [
        f"{seat.seat} ({seat.model})"
        if names[seat.seat] > 1 or seat.model == "scripted"
        else seat.seat
        for seat in seats
    ]


def answer(seats: Sequence[SeatStats]) -> Iterator[str]:
    """Which seat is worth its price, as far as the decisions show. The best value comes first."""
    named = list(zip(labels(seats), seats, strict=True))
    if not any(seat.accepted or seat.dismissed for seat in seats):
        yield "No finding has been accepted or dismissed yet. Decide on some with: crossjudge walk"
    for name, seat in named:
        if decided := seat.accepted + seat.dismissed:
            few = f" Only {decided} decided, so this may be chance."
            yield f"{name} {_worth(seat)}" + few * (decided < _FEWEST_DECISIONS)
        elif seat.walked_cost_usd:
            yield f"{name} cost ${seat.walked_cost_usd:,.4f} in walked runs, with nothing accepted."
        if seat.decoys_confirmed:
            count = f"{seat.decoys_confirmed} of {plural(seat.decoys, 'decoy')}"
            yield f"{name} confirmed {count}, so its confirmations are worth less."


def _worth(seat: SeatStats) -> str:
    if not seat.accepted:
        cost = "" if seat.walked_cost_usd is None else f", for ${seat.walked_cost_usd:,.4f}"
        return f"found nothing that you accepted{cost}."
    each = seat.cost_per_accepted_usd
    price = "an unknown cost" if each is None else f"${each:,.4f} each"
    found = f"gave {plural(seat.accepted, 'accepted finding')} at {price}."
    if seat.unique_accepted:
        return f"{found} Without it you would have missed {seat.unique_accepted}."
    return f"{found} Another seat found the same, so it added none."


def _cost(calls: Sequence[Call]) -> Decimal | None:
    costs = [call.cost for call in calls if call.replied]
    # With no reply to any call, the bill is not known to be nothing.
    return None if None in costs or (calls and not costs) else sum(filter(None, costs), Decimal())


def _per(cost: Decimal | None, count: int) -> float | None:
    return None if cost is None or not count else float(round(cost / count, 10))
