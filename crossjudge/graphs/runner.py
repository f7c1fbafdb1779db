"""Starting, resuming and replaying a run. Each executes the graph from the top."""

import secrets
from decimal import Decimal
from typing import NamedTuple

from crossjudge.graphs.envelope import seal_for
from crossjudge.graphs.execution import Execution
from crossjudge.graphs.observer import Observer
from crossjudge.graphs.records import sealed_report, start_of
from crossjudge.graphs.verification import verify_log
from crossjudge.graphs.wiring import Wiring
from crossjudge.ledger.chain import check_chain
from crossjudge.ledger.donor import Donor
from crossjudge.ledger.journal import Journal
from crossjudge.ledger.log import RunLog
from crossjudge.ledger.recorder import NotRecordedError
from crossjudge.ledger.store import Store
from crossjudge.ledger.usage import spent
from crossjudge.nodes.budget import Budget
from crossjudge.rules.replies import MalformedReplyError
from crossjudge.state.errors import DamagedLogError
from crossjudge.state.report import Report
from crossjudge.state.runs import PassStart, RunStart


class Replay(NamedTuple):
    # None if the graph could not be executed to its end.
    report: Report | None
    mismatch: str | None


async def start_run(
    store: Store, start: RunStart, observer: Observer, budget: Budget | None = None
) -> Report:
    """Runs that are started together may share one `budget`."""
    run = secrets.token_hex(6)
    with store.writer(run):
        journal = Journal(store, run, observer.event)
        await journal.append("run_started", "", start.model_dump(mode="json"))
        return await _execute(store, journal, observer, budget or Budget(start.budget, Decimal()))


async def resume_run(store: Store, run: str, settings: PassStart, observer: Observer) -> Report:
    with store.writer(run):
        journal = Journal(store, run, observer.event)
        await journal.append("pass_started", "", settings.model_dump(mode="json"))
        budget = Budget(settings.budget, spent(journal.log.attempts("model")))
        return await _execute(store, journal, observer, budget)


async def replay_run(log: RunLog) -> Replay:
    """The log must end in a seal. Nothing is written and nothing is called."""
    assert log.seal
    try:
        check_chain(log)
        execution = Execution(log)
        await Wiring(execution.protocol, execution).run()
    except (DamagedLogError, NotRecordedError, MalformedReplyError) as error:
        return Replay(None, str(error))
    report = execution.report().model_copy(update={"head": log.seal.hash})
    # The graph finds each result by its request's hash; the audit also reads the request.
    failed = (check.detail for check in verify_log(log, None).checks if check.status == "failed")
    return Replay(report, execution.mismatch() or next(failed, None))


async def _execute(store: Store, journal: Journal, observer: Observer, budget: Budget) -> Report:
    from crossjudge.nodes.switchboard import Switchboard

    donor = _donor(store, journal.log)
    execution = Execution(journal.log, journal, donor, observer, Switchboard(budget))
    await Wiring(execution.protocol, execution).run()
    await journal.append("sealed", "", seal_for(execution.report()))
    return sealed_report(journal.log)


def _donor(store: Store, log: RunLog) -> Donor | None:
    """If the earlier run has been pruned, what was not yet copied is simply asked again."""
    if not (reuse := start_of(log).reuse):
        return None
    source = RunLog.load(store, reuse.run)
    for event in source.events:
        if event.hash == reuse.head:
            source = RunLog(source.events[: event.seq + 1], source.fetch)
            check_chain(source)
            return Donor(source, reuse.stages if reuse.kind == "fork" else None)
    return None
