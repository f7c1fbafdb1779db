"""Starting a run, and publishing it.

Publishing follows the seal. It happens outside the graph, and its failure loses nothing.
"""

from asyncio import to_thread
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from decimal import Decimal
from pathlib import Path
from typing import Any

from crossjudge.api.reports import document_of, render
from crossjudge.config.ledgers import open_ledger
from crossjudge.config.options import RunOptions, T
from crossjudge.config.seats import check_priced, readiness
from crossjudge.config.setup import Setup
from crossjudge.engine.calls import Budget
from crossjudge.engine.protocol import Protocol
from crossjudge.graphs.registry import protocol_named
from crossjudge.ledger.journal import Observer
from crossjudge.ledger.lookup import Ledger
from crossjudge.providers.files import write_text
from crossjudge.state.errors import UsageError
from crossjudge.state.report import Notice, Report
from crossjudge.state.runs import RunStart

Launch = Callable[[RunStart, Observer | None], Awaitable[Report]]


async def publish(ledger: Ledger, report: Report, start: RunStart, observer: Observer) -> None:
    try:
        if folder := ledger.folder_of(report.run):
            write_text(folder / "report.json", [render(report, "json")])
            write_text(folder / "report.md", [render(report, "markdown")])
    except UsageError as error:
        cure = f"The ledger has the report: crossjudge show {report.run}"
        observer.notice(Notice(code="not_saved", message=error.cause, cure=cure))
    # An imported run must not post with this user's token.
    if not ledger.is_imported(report.run):
        post = protocol_named(report.protocol).hooks.post
        for notice in await to_thread(post, start, report, document_of(report)):
            observer.notice(notice)


@contextmanager
def launcher(first: RunStart, options: RunOptions, folder: Path) -> Iterator[tuple[Ledger, Launch]]:
    """Opens the ledger for one run, or for several that share the first one's seats and budget."""
    check_priced(first.seats, first.budget)
    if host := options.host:
        yield host.ledger, lambda start, _: host.accept(start)
        return
    budget = Budget(first.budget, Decimal())
    with open_ledger(options.ledger, create=True, start=folder) as ledger:
        for notice in readiness(first.seats):
            (options.observer or Observer()).notice(notice)

        async def launch(start: RunStart, observer: Observer | None) -> Report:
            from crossjudge.graphs.runner import start_run

            report = await start_run(ledger.store, start, observer or Observer(), budget)
            await publish(ledger, report, start, observer or Observer())
            return report

        yield ledger, launch


async def run_protocol(protocol: Protocol[Any, Any], options: RunOptions) -> Report:
    """A seat's fault gives an incomplete report; bad input raises UsageError, and leaves no run."""
    intake = protocol.parts().intake
    assert intake, f"{protocol.name} names no intake"
    setup = await to_thread(Setup, protocol, options)
    start = await intake(setup, options)
    with launcher(start, options, setup.project.folder) as (ledger, launch):
        reuse = protocol.hooks.reuse(start, options, ledger)
        return await launch(start.model_copy(update={"reuse": reuse}), options.observer)


async def run_once(setup: Setup, start: RunStart, kind: type[T]) -> T:
    """For a protocol whose own function makes its start."""
    with launcher(start, setup.options, setup.project.folder) as (_, launch):
        report = await launch(start, setup.options.observer)
    assert isinstance(report, kind)
    return report
