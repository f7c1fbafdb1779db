"""Executing a pass that was recorded earlier, perhaps on another machine."""

import asyncio
from importlib import import_module

from crossjudge.api.resume import with_answers
from crossjudge.api.start import publish
from crossjudge.ledger.journal import Observer
from crossjudge.ledger.lookup import Ledger
from crossjudge.state.report import Report


async def carry_on(
    ledger: Ledger, run: str, observer: Observer | None = None, stop: asyncio.Event | None = None
) -> Report:
    """Takes a run from wherever its log ends to a seal, and publishes it.

    Once `stop` is set, calls in flight and later ones fail, so the run seals as incomplete.
    """
    from crossjudge.graphs.runner import continued

    observer = observer or Observer()
    with continued(ledger.store, run, observer) as going:
        answers = dict(going.settings.answers)
        report = await going.finish(with_answers(observer, answers), stop)
    await publish(ledger, report, going.start, observer)
    return report


def warm_up() -> None:
    """These imports take seconds, during which the event loop would stand still."""
    for module in ("graphs.runner", "graphs.review", "engine.calls"):
        import_module(f"crossjudge.{module}")
    import_module("filelock")
