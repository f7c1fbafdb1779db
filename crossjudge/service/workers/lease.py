"""One worker's standing with the queue, kept through outages of the database."""

import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from procrastinate.jobs import Job, Status
from procrastinate.manager import JobManager

from crossjudge.ledger.store import UnreachableError
from crossjudge.service.logs import describe, log
from crossjudge.service.workers.queue import SharedQueue, id_of


class Lease(JobManager):
    """Procrastinate's worker stops at the first query that fails. With this it carries on."""

    def __init__(self, queue: SharedQueue, seconds: float) -> None:
        super().__init__(queue.connector)
        self.seconds = seconds
        self.worker: int | None = None
        self.held: set[int] = set()
        self.takes_jobs = True
        self._queue = queue
        self._away = False
        self._last_beat = self._unbroken_since = time.monotonic()

    @property
    def can_judge(self) -> bool:
        """After an outage every worker looks dead, until each has had time to be heard again."""
        now = time.monotonic()
        return not self._is_late(now) and now - self._unbroken_since >= self.seconds

    async def register_worker(self) -> int:
        self.worker = await super().register_worker()
        log.info(
            "Worker %d is waiting for runs in %s", self.worker, self._queue.store.database.name
        )
        return self.worker

    async def update_heartbeat(self, worker_id: int) -> None:
        with self.unless_away():
            await super().update_heartbeat(worker_id)
            now = time.monotonic()
            if self._away or self._is_late(now):
                self._unbroken_since = now
            if self._away:
                log.info("The ledger answers again.")
            self._last_beat, self._away = now, False

    async def fetch_job(self, queues: Iterable[str] | None, worker_id: int) -> Job | None:
        with self.unless_away():
            if self.takes_jobs:
                return await super().fetch_job(queues, worker_id)
        return None

    async def finish_job(self, job: Job, status: Status, delete_job: bool) -> None:
        """A job that is not ended here is found later, and handed over."""
        try:
            with self.unless_away():
                if status == Status.ABORTED:
                    await self._queue.hand_over(job)
                else:
                    await self._queue.end(job, status)
        finally:
            self.held.discard(id_of(job))

    async def unregister_worker(self, worker_id: int) -> None:
        with self.unless_away():
            await super().unregister_worker(worker_id)

    @contextmanager
    def unless_away(self) -> Iterator[None]:
        try:
            yield
        except UnreachableError as error:
            if not self._away:
                log.warning("Waiting for the ledger. %s", describe(error))
            self._away = True

    def _is_late(self, now: float) -> bool:
        return now - self._last_beat > self.seconds / 2
