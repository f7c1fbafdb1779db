"""Executing a pass that was recorded earlier, perhaps on another machine."""

import asyncio
import gc
from importlib import import_module
from weakref import WeakValueDictionary

from crossjudge.api.answering import with_answers
from crossjudge.api.ledgers import Ledger
from crossjudge.api.publishing import publish
from crossjudge.graphs.observer import Observer
from crossjudge.ledger.log import RunLog
from crossjudge.ledger.store import UNFINISHED
from crossjudge.providers import models
from crossjudge.state.report import Report

_HEAD_START_TURNS = 12
_doors: WeakValueDictionary[asyncio.AbstractEventLoop, asyncio.Lock] = WeakValueDictionary()


async def carry_on(
    ledger: Ledger, run: str, observer: Observer | None = None, stop: asyncio.Event | None = None
) -> Report:
    """Takes a run from wherever its log ends to a seal, and publishes it.

    Once `stop` is set, calls in flight and later ones fail, so the run seals as incomplete.
    """
    from crossjudge.graphs.runner import continued

    observer = observer or Observer()
    if not (stop and stop.is_set()):
        await _in_single_file()
    with continued(ledger.store, run, observer) as going:
        answers = dict(going.settings.answers)
        report = await going.finish(with_answers(observer, answers), stop)
    await publish(ledger, report, going.start, observer)
    return report


async def _in_single_file() -> None:
    """Runs that start together advance in step, so none would reach its seats until all had.
    A few turns of the event loop apart, the first ones' waiting overlaps the later ones' work."""
    async with _doors.setdefault(asyncio.get_running_loop(), asyncio.Lock()):
        for _ in range(_HEAD_START_TURNS):
            await asyncio.sleep(0)


def awaits_queue(ledger: Ledger, run: str) -> bool:
    """A run that someone interrupted at a terminal, or imported, is not a queue's to finish."""
    log = RunLog.load(ledger.store, run)
    if not log.events or log.seal or ledger.store.is_imported(run):
        return False
    return log.pass_starts[-1].data.get("queued") is True


def stranded(ledger: Ledger) -> list[str]:
    """The queued passes that have no seal, oldest first."""
    unfinished = (ends.first.run for ends in reversed(ledger.store.runs(outcome=UNFINISHED)))
    return [run for run in unfinished if awaits_queue(ledger, run)]


def warm_up(*, for_models: bool = True) -> None:
    """These imports take seconds, during which the event loop would stand still."""
    for module in ("graphs.runner", "graphs.review", "nodes.switchboard"):
        import_module(f"crossjudge.{module}")
    import_module("filelock")
    if for_models:
        models.preload(rehearsing=True)
    gc.freeze()
