"""Executing a pass that was recorded earlier, perhaps on another machine."""

import asyncio
import gc
from importlib import import_module
from weakref import WeakValueDictionary

from crossjudge.api.resume import with_answers
from crossjudge.api.start import publish
from crossjudge.ledger.journal import Observer
from crossjudge.ledger.lookup import Ledger
from crossjudge.providers.seats import litellm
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


def warm_up(*, for_models: bool = True) -> None:
    """These imports take seconds, during which the event loop would stand still."""
    for module in ("graphs.runner", "graphs.review", "engine.calls"):
        import_module(f"crossjudge.{module}")
    import_module("filelock")
    if for_models:
        litellm.preload(rehearsing=True)
    gc.freeze()
