"""A run's findings, and the decisions on them."""

import os
import secrets
import time
from collections.abc import AsyncIterator, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from typing import NamedTuple

from crossjudge import __version__
from crossjudge.api.ledgers import Ledger
from crossjudge.api.walk.finding import last_sealed, latest_walk, recorded_files, walked_log
from crossjudge.api.walk.passes import record_pass
from crossjudge.graphs.observer import Observer
from crossjudge.graphs.records import sealed_report, settings_of, start_of, well_formed
from crossjudge.graphs.walk import PROTOCOL
from crossjudge.ledger.log import RunLog
from crossjudge.ledger.store import RunBusyError
from crossjudge.rules import text
from crossjudge.rules.secrets import mask, secret_values
from crossjudge.rules.walking import (
    carried,
    consultant,
    items_of,
    needs_opinion,
    source_for,
    to_decide,
)
from crossjudge.state.errors import UsageError, suggestion
from crossjudge.state.report import Origin
from crossjudge.state.runs import RunStart
from crossjudge.state.seats import Dollars, Seat
from crossjudge.state.walk import (
    CHOICES,
    LONGEST_NOTE,
    Choice,
    Decision,
    Docket,
    Referral,
    WalkInput,
    WalkReport,
)

_LOCK_SECONDS = 10


class Panel(NamedTuple):
    """The seats that may give second opinions."""

    seats: Sequence[Seat] = ()
    budget: Dollars | None = None
    config_file: str | None = None


class Walk:
    """Making one writes nothing."""

    def __init__(self, ledger: Ledger, run: str) -> None:
        self.ledger = ledger
        self.source = log = walked_log(ledger, run)
        if not log.seal:
            cure = f"Wait for it, or finish it with: crossjudge resume {log.run}"
            raise UsageError(f"Run {log.run} is unfinished, so its findings may change.", cure)
        self.walked = Origin(run=log.run, head=log.seal.hash)
        self._report = sealed_report(log)
        self._files = recorded_files(log)
        with well_formed(log):
            self.items = items_of(to_decide(self._report.model_dump(mode="json")), self._files)
        self._checked: RunLog | None = None

    def decisions(self) -> dict[str, Decision]:
        earlier = last_sealed(log).findings if (log := self._latest()) else ()
        return {each.finding: each for each in carried(earlier, self.items)}

    def decision(
        self, finding: str, choice: Choice, note: str | None = None, by: str | None = None
    ) -> Decision:
        """Checks it, and records nothing."""
        if finding not in (ids := [item.id for item in self.items]):
            cure = f"Its findings: {text.listed(ids, most=20) or 'none'}."
            raise UsageError(f"Run {self.walked.run} has no finding '{finding}'.", cure)
        if choice not in CHOICES:
            raise UsageError(f"'{choice}' is no decision.", suggestion(str(choice), CHOICES))
        if len(note or "") > LONGEST_NOTE:
            raise UsageError(f"The note is over {LONGEST_NOTE:,} characters.", "Shorten it.")
        if note:
            note = mask(text.well_formed(note.strip()), secret_values(os.environ)).text
        return Decision(finding=finding, decision=choice, note=note, by=by and text.well_formed(by))

    async def record(self, decisions: Sequence[Decision], panel: Panel | None = None) -> WalkReport:
        """Starts the walk's run if there is none for these findings and this panel."""
        store, run = self.ledger.store, self.walked.run
        async with self._holding(f"walk-of-{run}"):
            log, start = self._latest(), None
            if not (log and self._goes_on(log, panel)):
                start = self._start(panel or self._own_panel(), log)
                decisions = [*self.decisions().values(), *decisions]
            name = log.run if log and not start else secrets.token_hex(6)
            if start or decisions or not (log and log.seal):
                async with self._holding(name):
                    log = self._checked = await record_pass(store, name, decisions, start)
        assert log
        return last_sealed(log)

    async def publish(self, report: WalkReport, observer: Observer | None = None) -> None:
        from crossjudge.api.publishing import publish

        assert self._checked
        await publish(self.ledger, report, start_of(self._checked), observer or Observer())

    def _latest(self) -> RunLog | None:
        if not (name := latest_walk(self.ledger, self.walked.run)):
            return None
        # Hashing the whole log again at each key would make a long walk slower and slower.
        if not (self._checked and self._checked.events[-1].hash == self._head_of(name)):
            self._checked = self.ledger.log(name)
        return self._checked

    def _head_of(self, run: str) -> str | None:
        return ends.last.hash if (ends := self.ledger.store.ends(run)) else None

    def _goes_on(self, log: RunLog, panel: Panel | None) -> bool:
        start = start_of(log)
        run, head = self.walked.run, self.walked.head
        same = start.input["head"] == head and start.protocol_version == PROTOCOL.version
        if not same and self._head_of(run) != head:
            cause = f"Run {run} was resumed, so its findings may have changed."
            raise UsageError(cause, "Walk it again; your decisions are kept.")
        return same and (not panel or _names(self._start(panel, log)) == _names(start))

    def _own_panel(self) -> Panel:
        """A run from a file must not choose where keys go."""
        if self.ledger.store.is_imported(self.walked.run):
            return Panel()
        latest = settings_of(self.source, start := start_of(self.source))
        return Panel(latest.seats, latest.budget, start.config_file)

    def _start(self, panel: Panel, earlier: RunLog | None) -> RunStart:
        referrals = {
            item.id: Referral(
                seat=consultant(item, self.items, panel.seats), source=source_for(item, self._files)
            )
            for item in self.items
            if needs_opinion(item)
        }
        given = WalkInput(
            run=self.walked.run,
            head=self.walked.head,
            protocol=self._report.protocol,
            outcome=self._report.outcome,
            docket=Docket(items=self.items, referrals=referrals),
            carried_from=earlier.run if earlier else None,
        )
        asked = {referral.seat for referral in referrals.values()}
        return RunStart(
            package_version=__version__,
            protocol=PROTOCOL.name,
            protocol_version=PROTOCOL.version,
            title=f"walk of {self.walked.run}",
            subject=self._report.subject,
            seats=tuple(seat for seat in panel.seats if seat.name in asked),
            budget=panel.budget,
            templates=PROTOCOL.templates() if any(asked) else {},
            input=given.model_dump(mode="json"),
            config_file=panel.config_file,
        )

    @asynccontextmanager
    async def _holding(self, name: str) -> AsyncIterator[None]:
        import asyncio

        deadline = time.monotonic() + _LOCK_SECONDS
        async with AsyncExitStack() as stack:
            while True:
                try:
                    stack.enter_context(self.ledger.store.writer(name))
                    break
                except RunBusyError:
                    if time.monotonic() > deadline:
                        raise
                await asyncio.sleep(0.05)
            yield


async def arecord_decision(
    ledger: Ledger,
    run: str,
    finding: str,
    decision: Choice,
    note: str | None = None,
    by: str | None = None,
) -> WalkReport:
    """Returns once the decision is committed. It replaces any earlier one on the finding."""
    walk = Walk(ledger, run)
    report = await walk.record([walk.decision(finding, decision, note, by)])
    await walk.publish(report)
    return report


def decisions_of(ledger: Ledger, run: str) -> dict[str, Decision]:
    """The latest decision on each finding, by its id."""
    log = walked_log(ledger, run)
    if not (log.seals and (name := latest_walk(ledger, log.run))):
        return {}
    report = sealed_report(log.at(log.seals[-1].hash)).model_dump(mode="json")
    made = carried(last_sealed(ledger.log(name)).findings, items_of(to_decide(report), {}))
    return {each.finding: each for each in made}


def _names(start: RunStart) -> list[tuple[str, str, str]]:
    return [(seat.name, seat.label, seat.family) for seat in start.seats]
