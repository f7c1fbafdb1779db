"""Executing a pass that was recorded earlier, perhaps on another machine."""

import asyncio
from collections.abc import Awaitable, Callable
from importlib import import_module

from crossjudge.api.resume import is_outdated, record_successor
from crossjudge.api.runs import report_of
from crossjudge.api.start import publish
from crossjudge.engine.seal import settings_of, start_of
from crossjudge.graphs.registry import protocol_of
from crossjudge.ledger.journal import Observer
from crossjudge.ledger.log import RunLog
from crossjudge.ledger.lookup import Ledger


async def carry_on(
    ledger: Ledger,
    run: str,
    observer: Observer,
    stop: asyncio.Event,
    submit: Callable[[str], Awaitable[None]],
) -> None:
    """Takes a run from wherever its log ends to a seal, and publishes it. An unfinished run of
    another version of its protocol gets a successor instead, which `submit` queues.

    Once `stop` is set, calls in flight and later ones fail, so the run seals as incomplete.
    """
    from crossjudge.graphs.runner import finish_run

    ends = ledger.store.ends(run)
    if ends and is_outdated(RunLog([ends.first], ledger.store.blob)):
        if (log := ledger.log(run)).seal:
            await publish(ledger, report_of(log), start_of(log), observer)
        elif stop.is_set():
            await carry_on(ledger, await _successor(ledger, log, observer), observer, stop, submit)
        else:
            await submit(await _successor(ledger, log, observer))
        return
    log = await finish_run(ledger.store, run, observer, stop)
    await publish(ledger, report_of(log), start_of(log), observer)


def warm_up() -> None:
    """These imports take seconds, during which the event loop would stand still."""
    for module in ("graphs.runner", "graphs.review", "engine.calls"):
        import_module(f"crossjudge.{module}")
    import_module("filelock")


async def _successor(ledger: Ledger, log: RunLog, observer: Observer) -> str:
    if recorded := ledger.successor_of(log.run):
        return recorded
    settings, stages = settings_of(log, start_of(log)), protocol_of(log).stages
    if settings.until not in (None, *stages):
        # It was to pause at a stage that is gone, so it pauses before it has spent more.
        settings = settings.model_copy(update={"until": stages[0]})
    return (await record_successor(ledger, log, settings, observer)).run
