"""Getting every case reviewed. The ledger is the only memory, so running again resumes."""

import asyncio
from collections.abc import Mapping, Sequence
from decimal import Decimal

from crossjudge.api.evaluation.planning import Plan
from crossjudge.api.evaluation.trials import gaps
from crossjudge.api.ledgers import Ledger
from crossjudge.graphs.observer import Observer
from crossjudge.graphs.records import sealed_report
from crossjudge.graphs.runner import resume_run, start_run
from crossjudge.ledger.usage import spent
from crossjudge.nodes.budget import Budget
from crossjudge.rules.text import plural
from crossjudge.state.report import Notice
from crossjudge.state.runs import PassStart, RunStart


async def review_all(
    ledger: Ledger, plans: Sequence[Plan], repeats: int, jobs: int, observer: Observer
) -> dict[str, str]:
    """The run for each key. Cases go in order, so a budget that ends early leaves whole ones."""
    starts = {
        (key := plan.key(repeat)): _titled(plan, key)
        for plan in plans
        for repeat in range(1, repeats + 1)
    }
    runs, paid = _earlier_runs(ledger, starts), Decimal()
    for key, run in runs.items():
        log = ledger.log(run)
        paid += spent(log.attempts("model"))
        if log.seal and not gaps(sealed_report(log)):
            del starts[key]
    if done := len(runs.keys() - starts.keys()):
        message = f"{plural(done, 'finished review')} will be read from the ledger, at no cost."
        cure = "To measure afresh, name another --ledger."
        observer.notice(Notice(code="already_reviewed", message=message, cure=cure))
    budget, waiting = Budget(plans[0].start.budget, paid), iter(starts.items())
    observer.expect(len(starts))

    async def work() -> None:
        for key, start in waiting:
            if key in runs:
                again = PassStart(**{name: getattr(start, name) for name in PassStart.model_fields})
                await resume_run(ledger.store, runs[key], again, observer, budget)
            else:
                runs[key] = (await start_run(ledger.store, start, observer, budget)).run

    workers = [asyncio.create_task(work()) for _ in range(jobs)]
    try:
        await asyncio.gather(*workers)
    finally:
        for worker in workers:
            worker.cancel()
        await asyncio.wait(workers)
    return runs


def _titled(plan: Plan, key: str) -> RunStart:
    name = "".join(letter for letter in plan.case.id if letter.isprintable())
    return plan.start.model_copy(update={"title": f"eval {key} {name[:60]}"})


def _earlier_runs(ledger: Ledger, starts: Mapping[str, RunStart]) -> dict[str, str]:
    """An imported run's answers are someone else's word."""
    runs: dict[str, str] = {}
    for first, _ in ledger.store.runs():
        match str(first.data.get("title")).split(" ")[:2]:
            case ["eval", key] if key in starts and not ledger.store.is_imported(first.run):
                runs.setdefault(key, first.run)
    return runs
