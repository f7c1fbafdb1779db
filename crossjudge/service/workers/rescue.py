"""Finding the runs that nobody is executing. Every worker does this, so none is special."""

import asyncio
import time

from procrastinate.jobs import Job, Status

from crossjudge.api.queued_runs import awaits_queue
from crossjudge.ledger.lookup import Ledger
from crossjudge.ledger.store import UNFINISHED
from crossjudge.service.logs import log
from crossjudge.service.workers.lease import Lease
from crossjudge.service.workers.queue import SharedQueue, handovers_of, id_of

# A run that takes its worker down with it must not go through the whole fleet for ever.
MOST_HANDOVERS = 10


class Rescue:
    """What may only be passing between two steps is acted on the second time that it is seen."""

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
            return {run for run in runs if run not in queued and awaits_queue(self._ledger, run)}

        before, self._jobless = self._jobless, await asyncio.to_thread(search)
        for run in before & self._jobless:
            log.warning("Run %s had no job, and is queued.", run)
            await self._queue.submit(run)
