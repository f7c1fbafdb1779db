"""The one thread and event loop on which LiteLLM runs.

LiteLLM keeps a process-wide task queue and clients that are tied to a loop. Giving them a loop
that lasts lets callers come and go on any loop or thread, and keeps its import off theirs.
"""

from __future__ import annotations

import asyncio
import atexit
import contextlib
import gc
import logging
import os
import threading
import warnings
from concurrent.futures import Future
from typing import TYPE_CHECKING

from crossjudge.providers.models.exchange import Exchange
from crossjudge.providers.models.target import Target
from crossjudge.state.base import Json

if TYPE_CHECKING:
    from crossjudge.providers.models.gateway import Gateway

# Without these, LiteLLM downloads tables and loads a .env file, perhaps the reviewed project's.
_ENVIRONMENT = {
    "LITELLM_OFFLINE_MODE": "true",
    "LITELLM_LOCAL_MODEL_COST_MAP": "True",
    "LITELLM_LOCAL_ANTHROPIC_BETA_HEADERS": "True",
    "LITELLM_MODE": "PRODUCTION",
}
_LOGGERS = ("LiteLLM", "LiteLLM Router", "LiteLLM Proxy")

_lock = threading.Lock()
_workers: dict[int, Worker] = {}


def running_worker() -> Worker | None:
    # A forked process inherits the object but not its thread.
    return _workers.get(os.getpid())


def worker() -> Worker:
    with _lock:
        if running_worker() is None:
            _workers[os.getpid()] = Worker()
        return _workers[os.getpid()]


class Worker:
    def __init__(self) -> None:
        self.loaded: Future[Gateway] = Future()
        # A running future cannot be cancelled, so one waiter giving up does not fail the rest.
        self.loaded.set_running_or_notify_cancel()
        self._loop = asyncio.new_event_loop()
        self._loop.set_exception_handler(lambda loop, context: None)
        threading.Thread(target=self._run, name="crossjudge-models", daemon=True).start()

    async def send(self, target: Target, request: Json, exchange: Exchange) -> None:
        gateway = self.loaded.result()
        call = asyncio.run_coroutine_threadsafe(gateway.send(target, request, exchange), self._loop)
        try:
            await asyncio.shield(asyncio.wrap_future(call))
        except asyncio.CancelledError:
            # Cancelled while it prepares a request, LiteLLM leaves a coroutine never awaited.
            # So until the request is out, the call is left to run into the closed tap.
            exchange.abandoned = True
            self._loop.call_soon_threadsafe(lambda: exchange.sent and call.cancel())
            raise

    def release(self) -> Future[None]:
        return asyncio.run_coroutine_threadsafe(self.loaded.result().release(), self._loop)

    def _run(self) -> None:
        try:
            gateway = _load()
        except Exception as error:
            self.loaded.set_exception(error)
            return
        self.loaded.set_result(gateway)
        # Registered after LiteLLM's own handler, so it runs before that drains the same queue.
        with contextlib.suppress(RuntimeError):
            atexit.register(self._stop)
        self._loop.run_forever()

    def _stop(self) -> None:
        if running_worker() is self:
            with contextlib.suppress(TimeoutError):
                asyncio.run_coroutine_threadsafe(self._wind_down(), self._loop).result(2)

    async def _wind_down(self) -> None:
        # Two turns let queued logging start: a coroutine dropped unstarted prints a warning.
        for _ in range(2):
            await asyncio.sleep(0)
        others = asyncio.all_tasks() - {asyncio.current_task()}
        for task in others:
            task.cancel()
        await asyncio.gather(*others, return_exceptions=True)
        await self.loaded.result().release()


def _load() -> Gateway:
    os.environ.update(_ENVIRONMENT)
    for name in _LOGGERS:
        logging.getLogger(name).disabled = True
    warnings.filterwarnings("ignore", message="Pydantic serializer warnings")
    warnings.filterwarnings("ignore", module=r"(litellm|google\.auth|google\.oauth2)(\.|$)")
    # The import makes millions of objects that live for good; scanning them is wasted time.
    collecting = gc.isenabled()
    gc.disable()
    try:
        from crossjudge.providers.models.gateway import Gateway

        gc.freeze()
    finally:
        if collecting:
            gc.enable()
    return Gateway()
