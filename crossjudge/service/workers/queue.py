"""The queue that `serve` and the workers share. A run has at most one job waiting and one going."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, closing, suppress

import psycopg
from procrastinate.exceptions import AlreadyEnqueued
from procrastinate.jobs import Job, Status
from procrastinate.manager import JobManager

from crossjudge.ledger.postgres.store import PostgresStore
from crossjudge.service.workers.connector import Connector, prepare_queue
from crossjudge.state.errors import LedgerError

TASK = "carry_on"
_OPEN = (Status.TODO.value, Status.DOING.value)


class SharedQueue:
    def __init__(self, store: PostgresStore, connector: Connector) -> None:
        self.store, self.connector = store, connector
        self.jobs = JobManager(connector)

    async def submit(self, run: str, *, cancelled: bool = False, handovers: int = 0) -> None:
        job = Job(
            queue="default",
            task_name=TASK,
            task_kwargs={"run": run, "cancelled": cancelled, "handovers": handovers},
            lock=run,
            queueing_lock=run,
            # A run that was begun goes before those that wait.
            priority=1 if handovers else 0,
        )
        with suppress(AlreadyEnqueued):
            await self.jobs.defer_job_async(job)

    async def cancel(self, run: str) -> bool:
        while True:
            jobs = [job for job in await self.jobs.list_jobs_async(lock=run) if job.status in _OPEN]
            if all(job.abort_requested for job in jobs):
                return bool(jobs)
            for job in jobs:
                await self.jobs.cancel_job_by_id_async(id_of(job), abort=True, delete_job=True)

    async def depth(self) -> int:
        query = (
            "select count(distinct lock) from procrastinate_jobs where status::text = any(%(s)s)"
        )
        return int((await self.connector.execute_query_one_async(query, s=list(_OPEN)))["count"])

    async def hand_over(self, job: Job) -> None:
        """Gives the run a new job. Were the old one retried instead, a worker that woke late
        could mark it as ended. Each step may be repeated, so a crash between two does no harm."""
        cancelled = id_of(job) in await self.jobs.list_jobs_to_abort_async()
        await self.submit(
            str(job.lock),
            cancelled=cancelled or bool(job.task_kwargs["cancelled"]),
            handovers=handovers_of(job) + 1,
        )
        await self.end(job, Status.ABORTED)

    async def end(self, job: Job, status: Status) -> None:
        """Only a failed job is kept, as the sign that its run is not to be tried again unasked."""
        try:
            await self.jobs.finish_job(job, status, delete_job=status != Status.FAILED)
        except LedgerError as error:
            is_ended_already = isinstance(error.__cause__, psycopg.errors.RaiseException)
            if not is_ended_already:
                raise
        await asyncio.to_thread(self.store.evict, id_of(job))


@asynccontextmanager
async def open_queue(url: str) -> AsyncIterator[SharedQueue]:
    with closing(PostgresStore(url)) as store, closing(Connector(store.database)) as connector:
        prepare_queue(store.database)
        yield SharedQueue(store, connector)


def id_of(job: Job) -> int:
    assert job.id is not None
    return job.id


def handovers_of(job: Job) -> int:
    return int(str(job.task_kwargs["handovers"]))
