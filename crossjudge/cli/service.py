"""`serve`, `worker` and `mcp`."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Annotated, Literal

from typer import Option

from crossjudge.cli import options as shared
from crossjudge.cli.console import emit, say
from crossjudge.config.options import RunOptions
from crossjudge.state.errors import missing_extra


def serve(
    port: Annotated[int, Option(min=0, max=65535, metavar="N", help="0 takes a free one.")] = 8787,
    host: Annotated[str, Option(metavar="ADDRESS", help="Where to listen.")] = "127.0.0.1",
    new_token: Annotated[
        Literal["read", "write"] | None,
        Option(help="Print a new token and the lines that configure it, and do not serve."),
    ] = None,
    no_token: Annotated[
        bool,
        Option(
            "--no-token",
            envvar="CROSSJUDGE_NO_TOKEN",
            help="If none is configured, let in anyone on this machine. For loopback only.",
        ),
    ] = False,
    config: shared.Config = None,
    ledger: shared.Ledger = None,
) -> None:
    """Serve the HTTP API and the web viewer.

    On SQLite it executes the runs itself. On PostgreSQL, workers do. With no token
    configured it makes one, and prints a link that signs in.
    """
    import asyncio

    if new_token:
        _print_token(new_token)
        return
    with _needing("service"):
        from crossjudge.service.server import open_server

    async def listen() -> None:
        async with open_server(host, port, config, ledger, no_token=no_token) as server:
            await server.until_stopped()

    with _logging(), suppress(KeyboardInterrupt):
        asyncio.run(listen())


def worker(
    concurrency: Annotated[
        int, Option(min=1, max=10_000, metavar="N", help="How many runs to execute at once.")
    ] = 50,
    lease: Annotated[
        float,
        Option(min=1, max=3600, metavar="SECONDS", help="How long a silent worker keeps its runs."),
    ] = 30,
    ledger: shared.Ledger = None,
) -> None:
    """Execute the runs that `serve` queues in a PostgreSQL ledger."""
    import asyncio

    with _needing("postgres"):
        from crossjudge.service.workers.worker import work

    with _logging():
        asyncio.run(work(ledger, concurrency=concurrency, lease=lease))


def mcp(
    seats: shared.Seats = None,
    budget: shared.Budget = None,
    timeout: shared.Timeout = None,
    config: shared.Config = None,
    ledger: shared.Ledger = None,
) -> None:
    """Serve a coding agent over MCP, on standard input and output."""
    import asyncio

    with _needing("mcp"):
        from crossjudge.service.mcp.server import serve as serve_tools

    given = RunOptions(
        config=config, ledger=ledger, seats=seats or (), budget=budget, timeout=timeout
    )
    asyncio.run(serve_tools(given))


def _print_token(access: str) -> None:
    from crossjudge.service.access import new_token

    token, digest = new_token()
    emit(f'[service.tokens.{access}-{digest[:6]}]\nsha256 = "{digest}"\naccess = "{access}"\n')
    say(f"Add those lines to the config. The token itself is shown only now: {token}")


@contextmanager
def _needing(extra: str) -> Iterator[None]:
    try:
        yield
    except ModuleNotFoundError as error:
        if (error.name or "").partition(".")[0] == "crossjudge":
            raise
        raise missing_extra(extra) from None


@contextmanager
def _logging() -> Iterator[None]:
    import logging

    class Saying(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            say(record.getMessage())

    log, handler = logging.getLogger("crossjudge.service"), Saying()
    log.setLevel(logging.INFO)
    log.addHandler(handler)
    try:
        yield
    finally:
        log.removeHandler(handler)
