"""Recording a pass for someone else to execute, as the service does."""

from dataclasses import dataclass

from crossjudge.api.runs import report_of
from crossjudge.config.settings import Settings
from crossjudge.ledger.log import RunLog
from crossjudge.ledger.lookup import Ledger
from crossjudge.ledger.store import UNFINISHED, RequestKey
from crossjudge.state.report import Report
from crossjudge.state.runs import PassStart, RunStart


@dataclass(frozen=True)
class Host:
    """Takes an outsider's runs, under an operator's settings. `carry_on` executes them."""

    settings: Settings
    ledger: Ledger
    # Without one, the run's folder holds only what the request sent.
    has_repository: bool = False
    key: RequestKey | None = None
    # What the caller calls the run. No seat is shown it.
    title: str | None = None

    def key_for(self, start: RunStart) -> RequestKey | None:
        return self.key

    async def accept(self, start: RunStart) -> Report:
        """The report is that of a run in which nothing has happened yet."""
        from crossjudge.graphs.runner import record_run

        queued = start.model_copy(update={"queued": True})
        return report_of(await record_run(self.ledger.store, queued, self.key_for(start)))

    async def accept_pass(self, log: RunLog, settings: PassStart) -> None:
        from crossjudge.graphs.runner import record_pass

        await record_pass(self.ledger.store, log, settings.model_copy(update={"queued": True}))


def awaits_queue(ledger: Ledger, run: str) -> bool:
    return was_queued(ledger, run) and not ledger.successor_of(run)


def was_queued(ledger: Ledger, run: str) -> bool:
    """A run that someone interrupted at a terminal, or imported, is not a queue's to finish."""
    log = RunLog.load(ledger.store, run)
    if not log.events or log.seal or ledger.store.is_imported(run):
        return False
    return log.pass_start.queued


def stranded(ledger: Ledger) -> list[str]:
    """The queued passes that have no seal, oldest first."""
    unfinished = (ends.first.run for ends in reversed(ledger.store.runs(outcome=UNFINISHED)))
    return [run for run in unfinished if awaits_queue(ledger, run)]
