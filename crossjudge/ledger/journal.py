"""Appending to one run, and following it as it grows."""

from collections.abc import Callable, Sequence
from functools import partial

from crossjudge.ledger.blobs import pack
from crossjudge.ledger.events import Event, EventType
from crossjudge.ledger.log import RunLog
from crossjudge.ledger.store import RequestKey, Store, UnreachableError
from crossjudge.state.base import Json
from crossjudge.state.report import Notice, Question

_PAUSE_SECONDS = 0.5


class Journal:
    """The caller holds the store's writer lock for `run`.

    Once it is open, a run reads nothing from the store and waits for it to write, so that a store
    that is away for a while costs no reply.
    """

    def __init__(self, store: Store, run: str, on_event: Callable[[Event], None]) -> None:
        # Commands that only read import this module, and should not pay for asyncio.
        import asyncio

        self.log = RunLog.load(store, run)
        self.log.hold()
        self._store = store
        self._run = run
        self._on_event = on_event
        self._turn = asyncio.Lock()

    async def append(
        self, type: EventType, step: str, data: Json, *, key: RequestKey | None = None
    ) -> Event:
        """Returns once the event is committed."""
        blobs: dict[str, bytes] = {}
        async with self._turn:
            last = self.log.events[-1] if self.log.events else None
            event = Event.after(last, self._run, type, step, pack(data, blobs))
            await self._commit(event, blobs, key)
            self.log.events.append(event)
        # Prompts are the bulk of a log, and the run that wrote one does not read it back.
        if type != "effect_requested":
            self.log.hold(blobs)
        self._on_event(event)
        return event

    async def _commit(self, event: Event, blobs: dict[str, bytes], key: RequestKey | None) -> None:
        import asyncio
        import logging

        commit = partial(self._store.append, [event], blobs, key=key)
        try:
            return commit()
        except UnreachableError as error:
            logging.getLogger(__name__).warning(
                "Run %s waits for its ledger. %s", self._run, error.cause
            )
        while True:
            await asyncio.sleep(_PAUSE_SECONDS)
            try:
                return await asyncio.to_thread(commit)
            except UnreachableError:
                continue


class Observer:
    """Follows a live run. Subclass it; by default it does nothing."""

    def notice(self, notice: Notice) -> None:
        """Something that the report will not say, such as how posting went."""

    def expect(self, runs: int) -> None:
        """Several runs are about to start together."""

    def event(self, event: Event) -> None:
        """An event was committed."""

    def digest(self, stage: str, lines: Sequence[str]) -> None:
        """A stage's results, in brief."""

    def approve(self, question: Question) -> bool | None:
        """A person's answer. With None the run pauses, and `resume` asks again."""
        return None
