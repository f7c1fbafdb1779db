"""`crossjudge worker`: taking jobs from the queue, and doing each."""

import asyncio
import logging
import signal
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import asynccontextmanager, closing, contextmanager, suppress

from procrastinate import App, JobContext
from procrastinate.job_context import AbortReason

from crossjudge.config.ledgers import locate
from crossjudge.ledger.journal import Observer
from crossjudge.ledger.lookup import Ledger, Location
from crossjudge.ledger.postgres.store import PostgresStore
from crossjudge.ledger.store import RunBusyError, RunLostError, UnreachableError
from crossjudge.providers.seats import litellm
from crossjudge.service.queue import carry_on, warm_up
from crossjudge.service.telemetry import describe, log, tracing
from crossjudge.service.workers.lease import Lease, Rescue
from crossjudge.service.workers.queue import TASK, SharedQueue, id_of, open_queue
from crossjudge.state.errors import LedgerError, UsageError

_PAUSE_SECONDS = 1
_POLL_SECONDS = 0.25
# Until then, a worker that was given up for dead can wake and take new jobs.
_FORGET_WORKER_SECONDS = 30 * 24 * 3600


class Worker:
    def __init__(
        self, url: str, queue: SharedQueue, observer: Callable[[], Observer], lease: float
    ) -> None:
        self._url, self._queue, self._observer = url, queue, observer
        self._lease = Lease(queue, lease)
        self._rescue = Rescue(Ledger(queue.store, url), queue, self._lease)
        self._beat = min(lease / 4, 1)
        self._hurried = False
        self._app = App(connector=queue.connector)
        self._app.job_manager = self._lease
        self._app.task(name=TASK, pass_context=True)(self._do_job)

    def stop(self) -> None:
        """Finishes the runs that it has. Asked again, it hands them over instead."""
        self._hurried, self._lease.takes_jobs = not self._lease.takes_jobs, False
        if (count := len(self._lease.held)) and not self._hurried:
            log.info("Runs to finish first: %d. Interrupt again to hand them over.", count)

    async def until_stopped(self, concurrency: int) -> None:
        working = asyncio.create_task(
            self._app.run_worker_async(
                concurrency=concurrency,
                listen_notify=False,
                fetch_job_polling_interval=_POLL_SECONDS,
                abort_job_polling_interval=_POLL_SECONDS,
                update_heartbeat_interval=self._beat,
                stalled_worker_timeout=_FORGET_WORKER_SECONDS,
                # Procrastinate's own grace would be spent without heartbeats.
                shutdown_graceful_timeout=0,
                install_signal_handlers=False,
            )
        )
        try:
            while not self._hurried and (self._lease.takes_jobs or self._lease.held):
                if (await asyncio.wait([working], timeout=self._beat))[0]:
                    await working
                    raise LedgerError("The queue refused this worker.", "Start it again.")
                await self._rescue.sweep()
        finally:
            working.cancel()
            with suppress(asyncio.CancelledError):
                await working

    async def _do_job(self, context: JobContext, run: str, cancelled: bool, handovers: int) -> None:
        self._lease.held.add(job := id_of(context.job))
        stop = asyncio.Event()
        if cancelled:
            stop.set()
        going = asyncio.create_task(self._see_through(job, run, stop))
        while not going.done():
            try:
                await asyncio.wait([going])
            except asyncio.CancelledError:
                # Procrastinate cancels the task in both cases, but a cancelled run must be sealed.
                if context.abort_reason() == AbortReason.USER_REQUEST:
                    stop.set()
                else:
                    going.cancel()
        await going

    async def _see_through(self, job: int, run: str, stop: asyncio.Event) -> None:
        with closing(JobStore(self._url, job=job)) as store:
            ledger = Ledger(store, self._url)
            while True:
                try:
                    if _is_due(ledger, run):
                        await carry_on(ledger, run, self._observer(), stop, self._queue.submit)
                    return
                except (RunBusyError, UnreachableError):
                    await asyncio.sleep(_PAUSE_SECONDS)
                except RunLostError:
                    log.warning("Run %s is no longer this worker's.", run)
                    return
                except Exception as error:
                    log.error("Run %s is left unfinished: %s", run, describe(error))
                    raise


class JobStore(PostgresStore):
    """Holds a run only while its job lasts."""

    @contextmanager
    def writer(self, run: str) -> Iterator[None]:
        self._check_job(run)
        with super().writer(run):
            # A job is ended and then evicted, so one of the two stops a worker that claims late.
            self._check_job(run)
            yield

    def _check_job(self, run: str) -> None:
        query = "select 1 from procrastinate_jobs where id = ? and status = 'doing'"
        if not self._rows(query, self._job):
            raise RunLostError(run)


@asynccontextmanager
async def open_worker(ledger: Location | None, lease: float) -> AsyncIterator[Worker]:
    if not isinstance(url := locate(ledger), str):
        raise UsageError(
            "A worker needs a PostgreSQL ledger. On SQLite, `serve` executes the runs itself.",
            "Pass --ledger postgresql://USER@HOST/DATABASE, or set CROSSJUDGE_LEDGER.",
        )
    # It logs tracebacks, which could hold a secret. We log the same faults in one line.
    logging.getLogger("procrastinate").setLevel(logging.CRITICAL)
    async with open_queue(url) as queue:
        warm_up()
        litellm.preload()
        with tracing() as observer:
            yield Worker(url, queue, observer, lease)


async def work(ledger: Location | None, *, concurrency: int, lease: float) -> None:
    async with open_worker(ledger, lease) as worker:
        with _on_interrupt(worker.stop):
            await worker.until_stopped(concurrency)


def _is_due(ledger: Ledger, run: str) -> bool:
    """It may have been pruned or resumed by hand as it waited. A sealed one is only published."""
    ends = ledger.store.ends(run)
    return ends is not None and (ends.last.type == "sealed" or ledger.awaits_queue(run))


@contextmanager
def _on_interrupt(act: Callable[[], None]) -> Iterator[None]:
    loop = asyncio.get_running_loop()
    before = {
        number: signal.signal(number, lambda *_: loop.call_soon_threadsafe(act))
        for number in (signal.SIGINT, signal.SIGTERM)
    }
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
