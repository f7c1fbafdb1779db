"""Going on from a recorded run: `resume` and `fork`."""

from collections.abc import Sequence

from crossjudge.api.answering import answers_to, with_answers
from crossjudge.api.configuration import named_config, overrides
from crossjudge.api.earlier import Earlier
from crossjudge.api.launching import several
from crossjudge.api.ledgers import Location, open_ledger
from crossjudge.api.publishing import publish
from crossjudge.api.seating import readiness
from crossjudge.api.sync import blocking
from crossjudge.graphs.observer import Observer
from crossjudge.graphs.records import sealed_report
from crossjudge.state.report import Report
from crossjudge.state.runs import PassStart


async def aresume(
    run: str = "last",
    *,
    approve: Sequence[str] = (),
    deny: Sequence[str] = (),
    budget: float | str | None = None,
    timeout: float | None = None,
    until: str | None = None,
    config: Location | None = None,
    ledger: Location | None = None,
    observer: Observer | None = None,
) -> Report:
    """Continues a run, paying only for what failed or never happened.

    `approve` and `deny` answer a paused run's questions, by id or with "all".
    """
    flags, observer = overrides(budget=budget, timeout=timeout), observer or Observer()
    with open_ledger(ledger) as opened:
        earlier = Earlier(opened, opened.log(run), config, flags)
        earlier.protocol.stages_through(until)
        log = earlier.log
        report = sealed_report(log) if log.seal else None
        asked = report.questions if report else ()
        observer = with_answers(observer, answers_to(asked, several(approve), several(deny)))
        if not (report and report.complete):
            if named_config(config):
                earlier.check_unchanged()
            settings = earlier.next_pass(until)
            _announce(settings, observer)
            from crossjudge.graphs.runner import resume_run

            report = await resume_run(opened.store, log.run, settings, observer)
        await publish(opened, report, earlier.start, observer)
        return report


async def afork(
    run: str,
    from_stage: str,
    *,
    seats: Sequence[str] = (),
    at: str | None = None,
    budget: float | str | None = None,
    timeout: float | None = None,
    until: str | None = None,
    config: Location | None = None,
    ledger: Location | None = None,
    observer: Observer | None = None,
) -> Report:
    """Starts a new run that copies the stages before `from_stage` and does the rest afresh."""
    flags, observer = overrides(budget=budget, timeout=timeout), observer or Observer()
    with open_ledger(ledger) as opened:
        earlier = Earlier(opened, opened.log(run, at), config, flags)
        start = earlier.fork(from_stage, several(seats), until)
        _announce(start, observer)
        from crossjudge.graphs.runner import start_run

        report = await start_run(opened.store, start, observer)
        await publish(opened, report, start, observer)
        return report


resume = blocking(aresume)
fork = blocking(afork)


def _announce(settings: PassStart, observer: Observer) -> None:
    for notice in readiness(settings.seats):
        observer.notice(notice)
