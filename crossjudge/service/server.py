"""Listening."""

import socket
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

import uvicorn
from starlette.concurrency import run_in_threadpool

from crossjudge.api.queued_runs import Host
from crossjudge.config.ledgers import open_ledger
from crossjudge.config.project import Project
from crossjudge.config.seats import NO_SEATS, Seating, readiness
from crossjudge.config.settings import Settings, load_settings, named_config
from crossjudge.ledger.lookup import Location
from crossjudge.providers.git import find_root
from crossjudge.service.access import is_loopback
from crossjudge.service.app import application
from crossjudge.service.logs import log, masked
from crossjudge.service.recovery import warm_up
from crossjudge.state.config import ServiceSettings
from crossjudge.state.errors import UsageError

_SECONDS_TO_STOP = 5


class Server(uvicorn.Server):
    def __init__(self, config: uvicorn.Config, listener: socket.socket) -> None:
        super().__init__(config)
        self._listener = listener
        address, port = listener.getsockname()[:2]
        self.url = f"http://{f'[{address}]' if ':' in address else address}:{port}"

    async def until_stopped(self) -> None:
        log.info("Serving on %s", self.url)
        await self.serve([self._listener])


@asynccontextmanager
async def open_server(
    address: str, port: int, config: Location | None, ledger: Location | None
) -> AsyncIterator[Server]:
    """The config is read once, here, so nothing that a request sends can change it."""
    root = find_root(Path.cwd())
    project = Project(root or Path.cwd(), in_git=bool(root))
    settings = load_settings(project, named_config(config))
    _check_exposure(address, settings.config.service)
    with _listening(address, port) as listener, open_ledger(ledger, create=True) as opened:
        _try_seats(settings, project)
        async with application(Host(settings, opened)) as app:
            # This builds every route, and loads what the first request would wait for.
            await run_in_threadpool(app.openapi)
            options = uvicorn.Config(
                app,
                lifespan="off",
                ws="none",
                log_config=None,
                access_log=False,
                server_header=False,
                timeout_graceful_shutdown=_SECONDS_TO_STOP,
            )
            yield Server(options, listener)


def _check_exposure(address: str, settings: ServiceSettings) -> None:
    if not settings.tokens and (settings.hosts or not is_loopback(address)):
        raise UsageError(
            "Without tokens, the service is for this machine alone.",
            "Make one with `crossjudge serve --new-token write`, or drop --host and hosts.",
        )


def _listening(address: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in address else socket.AF_INET
    try:
        listener = socket.create_server((address, port), family=family, backlog=2048)
    except (OSError, UnicodeError, TypeError) as error:
        why = getattr(error, "strerror", None) or error
        cure = "Choose another --port or --host."
        raise UsageError(f"Cannot listen on {address}, port {port}: {why}.", cure) from None
    # Connections inherit it. Without it, each answer's body waits 40 ms behind its headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _try_seats(settings: Settings, project: Project) -> None:
    """A mistake in a seat is the operator's to see now, not a caller's later."""
    seating = Seating(settings, project)
    seats = [seating.named(name) for name in settings.config.seats]
    for notice in readiness(seats):
        log.warning("%s", masked(str(notice)))
    if not seats:
        log.warning("%s Runs can be read but not started. Run `crossjudge init`.", NO_SEATS[0])
    warm_up(for_models=any(seat.kind == "model" for seat in seats))
