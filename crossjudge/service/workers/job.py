"""Doing one job."""

import asyncio
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager

from procrastinate import JobContext
from procrastinate.job_context import AbortReason

from crossjudge.api.queued_runs import awaits_queue
from crossjudge.ledger.journal import Observer
from crossjudge.ledger.lookup import Ledger
from crossjudge.ledger.postgres.store import PostgresStore
from crossjudge.ledger.store import RunBusyError, RunLostError, UnreachableError
from crossjudge.service.logs import describe, log
from crossjudge.service.recovery import carry_on
from crossjudge.service.workers.queue import id_of

_PAUSE_SECONDS = 1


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


async def do_job(
    context: JobContext, url: str, observer: Callable[[], Observer], run: str, cancelled: bool
) -> None:
    stop = asyncio.Event()
    if cancelled:
        stop.set()
    going = asyncio.create_task(_see_through(url, id_of(context.job), run, observer, stop))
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


async def _see_through(
    url: str, job: int, run: str, observer: Callable[[], Observer], stop: asyncio.Event
) -> None:
    with closing(JobStore(url, job=job)) as store:
        ledger = Ledger(store, url)
        while True:
            try:
                if _is_due(ledger, run):
                    await carry_on(ledger, run, observer(), stop)
                return
            except (RunBusyError, UnreachableError):
                await asyncio.sleep(_PAUSE_SECONDS)
            except RunLostError:
                log.warning("Run %s is no longer this worker's.", run)
                return
            except Exception as error:
                log.error("Run %s is left unfinished: %s", run, describe(error))
                raise


def _is_due(ledger: Ledger, run: str) -> bool:
    """It may have been pruned or resumed by hand as it waited. A sealed one is only published."""
    ends = ledger.store.ends(run)
    return ends is not None and (ends.last.type == "sealed" or awaits_queue(ledger, run))
