"""What follows a seal. It happens outside the graph, and its failure loses nothing."""

from asyncio import to_thread

from crossjudge.api.hooks import hooks_for
from crossjudge.api.ledgers import Ledger
from crossjudge.api.rendering import document_of, render
from crossjudge.graphs.observer import Observer
from crossjudge.providers.files import write_text
from crossjudge.state.errors import UsageError
from crossjudge.state.report import Notice, Report
from crossjudge.state.runs import RunStart


async def publish(ledger: Ledger, report: Report, start: RunStart, observer: Observer) -> None:
    try:
        if folder := ledger.folder_of(report.run):
            write_text(folder / "report.json", [render(report, "json")])
            write_text(folder / "report.md", [render(report, "markdown")])
    except UsageError as error:
        cure = f"The ledger has the report: crossjudge show {report.run}"
        observer.notice(Notice(code="not_saved", message=error.cause, cure=cure))
    # An imported run must not post with this user's token.
    if not ledger.store.is_imported(report.run):
        post = hooks_for(report.protocol).post
        for notice in await to_thread(post, start, report, document_of(report)):
            observer.notice(notice)
