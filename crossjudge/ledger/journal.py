"""Appending to one run."""

from collections.abc import Callable

from crossjudge.ledger.blobs import pack
from crossjudge.ledger.events import Event, EventType
from crossjudge.ledger.log import RunLog
from crossjudge.ledger.store import RequestKey, Store
from crossjudge.state.base import Json


class Journal:
    """The caller holds the store's writer lock for `run`."""

    def __init__(self, store: Store, run: str, on_event: Callable[[Event], None]) -> None:
        self.log = RunLog.load(store, run)
        self._store = store
        self._run = run
        self._on_event = on_event

    async def append(
        self, type: EventType, step: str, data: Json, *, key: RequestKey | None = None
    ) -> Event:
        """Returns once the event is committed."""
        blobs: dict[str, bytes] = {}
        last = self.log.events[-1] if self.log.events else None
        event = Event.after(last, self._run, type, step, pack(data, blobs))
        self._store.append([event], blobs, key=key)
        self.log.events.append(event)
        self._on_event(event)
        return event
