"""A run's events as they are recorded."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import suppress
from weakref import WeakValueDictionary

from crossjudge.ledger.events import Event
from crossjudge.ledger.store import Store
from crossjudge.service.telemetry import Listener

# Events come in bursts, and each read takes time from the runs.
_BURST_SECONDS = 0.02


class Following:
    """It reads the log, so any process may execute the run. This one's events only wake it."""

    def __init__(self, store: Store, poll_seconds: float) -> None:
        self._store, self._poll_seconds = store, poll_seconds
        self._news: WeakValueDictionary[str, asyncio.Event] = WeakValueDictionary()

    def listener(self) -> Listener:
        def wake(event: Event) -> None:
            if news := self._news.pop(event.run, None):
                news.set()

        return wake

    async def events(self, run: str, seen: int) -> AsyncIterator[tuple[Event, bool]]:
        """Each event after `seen`, with False. Then the final seal once more, with True."""
        while True:
            news = self._news.setdefault(run, asyncio.Event())
            fresh, last = await asyncio.to_thread(self._read, run, seen)
            for event in fresh:
                yield event, False
                seen = event.seq
            if not last:
                return
            if last.type == "sealed":
                yield last, True
                return
            with suppress(TimeoutError):
                await asyncio.wait_for(news.wait(), self._poll_seconds)
                await asyncio.sleep(_BURST_SECONDS)

    def _read(self, run: str, seen: int) -> tuple[list[Event], Event | None]:
        """The last event is None if the run has been pruned."""
        if not (ends := self._store.ends(run)):
            return [], None
        fresh = self._store.events(run, seen) if ends.last.seq > seen else []
        return fresh, fresh[-1] if fresh else ends.last
