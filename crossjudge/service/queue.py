"""Where recorded runs wait to be executed. A job is a run's id, and its log says the rest."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from typing import Protocol

from crossjudge.ledger.journal import Observer
from crossjudge.ledger.lookup import Ledger
from crossjudge.service.recovery import carry_on
from crossjudge.service.telemetry import describe, log


class Queue(Protocol):
    async def submit(self, run: str) -> None:
        """Harmless if the run is waiting. If its job is just ending, it runs once more."""

    async def cancel(self, run: str) -> bool:
        """True if the run is being executed, and will be stopped. Else it waits no more."""

    async def depth(self) -> int:
        """How many runs are waiting or being executed."""


class LocalQueue:
    """Tasks in this process. What they leave unsealed is found in the log at the next start."""

    def __init__(self, ledger: Ledger, at_once: int, observer: Callable[[], Observer]) -> None:
        self._ledger, self._observer = ledger, observer
        self._turns = asyncio.Semaphore(at_once)
        self._tasks: dict[str, asyncio.Task[None]] = {}
        self._waiting: set[str] = set()
        self._stops: dict[str, asyncio.Event] = {}

    async def submit(self, run: str) -> None:
        self._waiting.add(run)
        if run not in self._tasks:
            self._tasks[run] = asyncio.create_task(self._see_through(run))

    async def cancel(self, run: str) -> bool:
        self._waiting.discard(run)
        if stop := self._stops.get(run):
            stop.set()
        return stop is not None

    async def depth(self) -> int:
        return len(self._waiting | self._stops.keys())

    async def close(self) -> None:
        tasks = list(self._tasks.values())
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)

    async def _see_through(self, run: str) -> None:
        try:
            async with self._turns:
                while run in self._waiting:
                    self._waiting.remove(run)
                    await self._execute(run)
        finally:
            del self._tasks[run]

    async def _execute(self, run: str) -> None:
        stop = self._stops[run] = asyncio.Event()
        try:
            await carry_on(self._ledger, run, self._observer(), stop, self.submit)
        except Exception as error:
            log.error("Run %s is left unfinished: %s", run, describe(error))
        finally:
            del self._stops[run]


@asynccontextmanager
async def local_queue(
    ledger: Ledger, at_once: int, observer: Callable[[], Observer]
) -> AsyncIterator[Queue]:
    queue = LocalQueue(ledger, at_once, observer)
    try:
        yield queue
    finally:
        await queue.close()
