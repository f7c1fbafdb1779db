"""One worker's standing with the queue, and the rescue of runs that nobody is executing."""

import asyncio
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from procrastinate.jobs import Job, Status
from procrastinate.manager import JobManager

from crossjudge.ledger.lookup import Ledger
from crossjudge.ledger.store import UNFINISHED, UnreachableError
from crossjudge.service.telemetry import describe, log
from crossjudge.service.workers.queue import SharedQueue, handovers_of, id_of

# A run that takes its worker down with it must not go through the whole fleet for ever.
MOST_HANDOVERS = 10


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


class Rescue:
    """Finds the runs that nobody is executing. Every worker does this, so none is special.

    What may only be passing between two steps is acted on the second time that it is seen.
    """

    def __init__(self, ledger: Ledger, queue: SharedQueue, lease: Lease) -> None:
        self._ledger, self._queue, self._lease = ledger, queue, lease
        self._dropped: set[int] = set()
        self._jobless: set[str] = set()
        self._next_search = 0.0

    async def sweep(self) -> None:
        with self._lease.unless_away():
            for job in [*await self._stalled_jobs(), *await self._dropped_jobs()]:
                await self._take_back(job)
            if time.monotonic() >= self._next_search:
                await self._queue_jobless_runs()
                self._next_search = time.monotonic() + self._lease.seconds

    async def _stalled_jobs(self) -> list[Job]:
        lease = self._lease
        stalled = await self._queue.jobs.get_stalled_jobs(seconds_since_heartbeat=lease.seconds)
        return [job for job in stalled if job.worker_id != lease.worker and lease.can_judge]

    async def _dropped_jobs(self) -> list[Job]:
        """Ours by the queue's account, because a connection broke as we took or ended them."""
        if (worker := self._lease.worker) is None:
            return []
        ours = await self._queue.jobs.list_jobs_async(status=Status.DOING.value, worker_id=worker)
        dropped = [job for job in ours if job.id not in self._lease.held]
        before, self._dropped = self._dropped, set(map(id_of, dropped))
        return [job for job in dropped if job.id in before]

    async def _take_back(self, job: Job) -> None:
        if handovers_of(job) < MOST_HANDOVERS:
            await self._queue.hand_over(job)
            log.warning("Run %s is taken from worker %s and queued again.", job.lock, job.worker_id)
        else:
            await self._queue.end(job, Status.FAILED)
            log.error("Run %s is left unfinished: it has lost too many workers.", job.lock)

    async def _queue_jobless_runs(self) -> None:
        """`serve` records a run and then queues it, and may be cut off between the two."""
        queued = {job.lock for job in await self._queue.jobs.list_jobs_async()}

        def search() -> set[str]:
            runs = (ends.first.run for ends in self._ledger.store.runs(outcome=UNFINISHED))
            return {run for run in runs if run not in queued and self._ledger.awaits_queue(run)}

        before, self._jobless = self._jobless, await asyncio.to_thread(search)
        for run in before & self._jobless:
            log.warning("Run %s had no job, and is queued.", run)
            await self._queue.submit(run)
