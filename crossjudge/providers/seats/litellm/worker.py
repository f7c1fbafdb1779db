"""Loading LiteLLM once, and running each call on a thread of its own.

LiteLLM's async functions keep process-wide state that is tied to one event loop, and drop our
HTTP client on the way to the Responses API. Its blocking functions do neither.
"""

from __future__ import annotations

import atexit
import contextlib
import gc
import logging
import os
import threading
import warnings
from collections.abc import Callable
from concurrent.futures import Future
from typing import TYPE_CHECKING, TypeVar

if TYPE_CHECKING:
    from crossjudge.providers.seats.litellm.gateway import Gateway

# Without these, LiteLLM downloads tables and loads a .env file, perhaps the reviewed project's.
_ENVIRONMENT = {
    "LITELLM_OFFLINE_MODE": "true",
    "LITELLM_LOCAL_MODEL_COST_MAP": "True",
    "LITELLM_LOCAL_ANTHROPIC_BETA_HEADERS": "True",
    "LITELLM_MODE": "PRODUCTION",
}
_LOGGERS = ("LiteLLM", "LiteLLM Router", "LiteLLM Proxy")

T = TypeVar("T")

_lock = threading.Lock()
# By process id, because a forked process inherits the gateway but not its thread.
_gateways: dict[int, Future[Gateway]] = {}


def in_thread(work: Callable[[], T]) -> Future[T]:
    """A daemon thread, so that work which nobody waits for any more cannot hold up the exit."""
    future: Future[T] = Future()
    # A running future cannot be cancelled, so one waiter giving up does not fail the others.
    future.set_running_or_notify_cancel()

    def run() -> None:
        try:
            future.set_result(work())
        except BaseException as error:
            future.set_exception(RuntimeError(str(error)))

    threading.Thread(target=run, name="crossjudge-model", daemon=True).start()
    return future


def load_gateway() -> Future[Gateway]:
    with _lock:
        if os.getpid() not in _gateways:
            _gateways[os.getpid()] = in_thread(_load)
        return _gateways[os.getpid()]


def loaded_gateway() -> Gateway | None:
    loading = _gateways.get(os.getpid())
    return loading.result() if loading and loading.done() and not loading.exception() else None


@atexit.register
def _close_connections() -> None:
    if gateway := loaded_gateway():
        with contextlib.suppress(TimeoutError):
            gateway.network.release().result(timeout=2)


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
        from crossjudge.providers.seats.litellm.gateway import Gateway

        gc.freeze()
    finally:
        if collecting:
            gc.enable()
    return Gateway()
