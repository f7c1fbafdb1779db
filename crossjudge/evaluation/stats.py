"""Each seat's record across the ledger. It calls no model."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from datetime import date, datetime
from decimal import Decimal
from pathlib import Path
from typing import NamedTuple

from crossjudge.api.decisions import decisions_of
from crossjudge.config.ledgers import open_ledger
from crossjudge.engine.seal import start_of, well_formed
from crossjudge.evaluation import seat_figures as rules
from crossjudge.evaluation.seat_figures import Call, Find, Sitter, Stats
from crossjudge.graphs.registry import BUILT_IN, protocol_of
from crossjudge.ledger.events import RunStarted, Sealed, digest, payload_as
from crossjudge.ledger.log import Attempt, RunLog
from crossjudge.ledger.lookup import Ledger, Location
from crossjudge.ledger.store import WALK
from crossjudge.ledger.usage import reply_of
from crossjudge.state.errors import DamagedLogError, UsageError, suggestion
from crossjudge.state.findings import FindingSummary
from crossjudge.state.report import Report
from crossjudge.state.review import ReviewReport
from crossjudge.state.walk import Decision

Key = tuple[object, ...]


def stats(
    *,
    since: date | str | None = None,
    protocol: str | None = None,
    plot: Location | None = None,
    ledger: Location | None = None,
) -> Stats:
    """What each seat found, what you made of it, and what it cost. `plot` names a file to draw."""
    earliest = _day(since)
    if plot:
        from crossjudge.evaluation.report import check_plot, plot_stats

        check_plot(Path(plot))
    with open_ledger(ledger) as opened:
        store = opened.store
        found = sorted(
            (*store.runs(), *store.runs(protocol=WALK)), key=lambda ends: ends.first.time
        )
        starts = {ends.first.run: start for ends in found if (start := ends.start)}
        known = [*BUILT_IN, *{start.protocol for start in starts.values()} - {*BUILT_IN}]
        if protocol and protocol not in known:
            raise UsageError(f"There is no protocol '{protocol}'.", suggestion(protocol, known))
        tally = _Tally(opened, starts)
        for first, _ in found:
            named = starts[first.run].protocol if first.run in starts else None
            if first.time >= earliest and protocol in (None, named):
                tally.add(first.run)
    result = tally.result()
    if plot:
        plot_stats(result, Path(plot))
    return result


def _day(since: date | str | None) -> str:
    try:
        return date.fromisoformat(str(since)[:10]).isoformat() if since else ""
    except ValueError:
        raise UsageError(f"'{since}' is not a date.", "Write it as 2026-01-31.") from None


class _Paid(NamedTuple):
    by: Sitter
    call: Call
    # The same for a call and its copies.
    key: Key
    copied: bool


class _Tally:
    """Takes runs oldest first. What a fork or `--reuse` copied is counted once."""

    def __init__(self, ledger: Ledger, starts: Mapping[str, RunStarted]) -> None:
        self._ledger = ledger
        self._reused_from = {
            run: str(each.reuse.get("run")) for run, each in starts.items() if each.reuse
        }
        self._runs: Counter[Sitter] = Counter()
        self._unpriced: set[Sitter] = set()
        self._calls: dict[Sitter, list[Call]] = defaultdict(list)
        self._counted: set[Key] = set()
        self._finds: dict[Key, Find] = {}
        self._decoys: dict[Sitter, dict[Key, bool]] = defaultdict(dict)
        self._read = self._walked = 0
        self._damaged: list[str] = []

    def add(self, run: str) -> None:
        try:
            log = self._ledger.log(run)
            with well_formed(log):
                self._add(log, self._lineage(run))
        except DamagedLogError:
            self._damaged.append(run)

    def result(self) -> Stats:
        finds = list(self._finds.values())
        seats = []
        for sitter, runs in self._runs.items():
            calls, decoys = self._calls[sitter], list(self._decoys[sitter].values())
            priced = sitter not in self._unpriced
            seats.append(rules.seat_stats(sitter, runs, calls, finds, decoys, priced=priced))
        seats.sort(key=rules.by_value)
        return Stats(
            runs=self._read,
            walked_runs=self._walked,
            seats=tuple(seats),
            answer=tuple(rules.answer(seats)),
            damaged=tuple(self._damaged),
        )

    def _add(self, log: RunLog, lineage: str) -> None:
        """Reads all before it counts any, so that a damaged run adds nothing."""
        seats = start_of(log).seats
        sitters = {seat.name: Sitter(seat.name, seat.label, seat.family) for seat in seats}
        is_walk = log.start.protocol == WALK
        report = _last_report(log) if log.seals and not is_walk else None
        is_walked = self._ledger.store.runs(1, about=log.run)
        decided = decisions_of(self._ledger, log.run) if is_walked else {}
        attempts = (each for each in log.attempts("model") if not each.asked.unsent)
        calls = [_paid(log, each, sitters, lineage) for each in attempts]
        finds = dict(_finds(report.put_forward() if report else [], sitters, lineage, decided))
        decoys = [
            (sitters[each.judge], (lineage, each.id), each.verdict == "confirm")
            for each in (report.decoys if isinstance(report, ReviewReport) else ())
            if each.verdict in ("confirm", "refute")
        ]

        self._read += not is_walk
        self._walked += bool(decided)
        self._runs.update(sitters.values())
        self._unpriced |= {sitters[seat.name] for seat in seats if seat.kind == "file"}
        for paid in calls:
            if not (paid.copied and paid.key in self._counted):
                self._calls[paid.by].append(paid.call)
            self._counted.add(paid.key)
        for key, find in finds.items():
            self._finds[key] = _joined(self._finds.get(key, find), find)
        for judge, key, confirmed in decoys:
            self._decoys[judge][key] = confirmed

    def _lineage(self, run: str) -> str:
        seen = {run}
        while run in self._reused_from and self._reused_from[run] not in seen:
            seen.add(run := self._reused_from[run])
        return run


def _joined(old: Find, new: Find) -> Find:
    """A later run's word stands, where it has one."""
    return new._replace(
        status=new.status if new.votes or not old.votes else old.status,
        decision=new.decision or old.decision,
        votes=old.votes | new.votes,
    )


def _paid(log: RunLog, attempt: Attempt, sitters: Mapping[str, Sitter], lineage: str) -> _Paid:
    intent, result, reply = attempt.intent, attempt.result, reply_of(attempt)
    seconds = None
    if result and attempt.succeeded and attempt.asked.is_sent:
        began, ended = map(datetime.fromisoformat, (intent.time, result.time))
        seconds = max(0.0, (ended - began).total_seconds())
    cost = Decimal(reply["cost_usd"]) if reply and reply["cost_usd"] is not None else None
    return _Paid(
        by=sitters[log.unpack(attempt.asked.request["seat"])],
        call=Call(lineage, attempt.succeeded, bool(reply), cost, seconds),
        key=(lineage, attempt.asked.request_hash, digest(log.unpack(reply))),
        copied=not attempt.asked.is_sent,
    )


def _last_report(log: RunLog) -> Report:
    """An outside protocol need not be installed."""
    model = protocol_of(log).report if log.start.protocol in BUILT_IN else Report
    return model.model_validate_json(log.unpack(payload_as(Sealed, log.seals[-1]).report))


def _finds(
    findings: list[FindingSummary],
    sitters: Mapping[str, Sitter],
    lineage: str,
    decided: Mapping[str, Decision],
) -> Iterator[tuple[Key, Find]]:
    # A finding that was merged into another shares that one's decision.
    leads = [(each, lead) for lead in findings for each in (lead, *lead.merged)]
    origins = {each.id: each.origin for each, _ in leads}
    said: Counter[Key] = Counter()
    keys: dict[str, Key] = {}
    for each, _ in leads:
        key = (lineage, sitters.get(each.origin or ""), each.path, each.title, each.rationale)
        said[key] += 1
        keys[each.id] = (*key, said[key])
    for each, lead in leads:
        if not (each.origin and each.origin in sitters):
            continue
        alike = [other.id for other in lead.merged] or lead.same_as
        group = [lead.id, *(id for id in alike if id in origins)]
        shared = each.bucket == "agreed" or any(origins[id] != each.origin for id in group)
        votes = {sitters[verdict.seat]: str(verdict.verdict) for verdict in each.verdicts or ()}
        decision = decided[lead.id].decision if lead.id in decided else None
        only = None if shared else min(repr(keys[id]) for id in group)
        yield keys[each.id], Find(sitters[each.origin], lineage, each.status, only, decision, votes)
