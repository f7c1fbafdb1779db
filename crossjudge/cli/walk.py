"""`walk`: deciding on a run's findings."""

import sys
from typing import TYPE_CHECKING, Annotated

from typer import Option

from crossjudge.cli import options as shared
from crossjudge.cli.console import check_output, emit_report, emit_result, program, say

if TYPE_CHECKING:
    from crossjudge.state.document import Document
    from crossjudge.state.walk import WalkReport


_IDS = "these findings: ids, or `all` for the undecided ones."


def walk(
    run: shared.Run = "last",
    accept: Annotated[list[str] | None, Option(metavar="ID", help=f"Accept {_IDS}")] = None,
    dismiss: Annotated[list[str] | None, Option(metavar="ID", help=f"Dismiss {_IDS}")] = None,
    defer: Annotated[list[str] | None, Option(metavar="ID", help=f"Defer {_IDS}")] = None,
    note: Annotated[str | None, Option(metavar="TEXT", help="A note on those decisions.")] = None,
    no_opinions: Annotated[
        bool, Option("--no-opinions", help="Ask for no second opinions on a blindspot run.")
    ] = False,
    seats: shared.Seats = None,
    budget: shared.Budget = None,
    timeout: shared.Timeout = None,
    config: shared.Config = None,
    ledger: shared.Ledger = None,
    format: shared.ReportFormat = "text",
    output: shared.Output = None,
) -> None:
    """Accept, dismiss or defer each of a run's findings."""
    from crossjudge.api import walk as api
    from crossjudge.cli.progress import following

    check_output(output)
    with following() as progress:
        report = api.walk(
            run,
            accept=accept or (),
            dismiss=dismiss or (),
            defer=defer or (),
            note=note,
            opinions=not no_opinions,
            seats=seats or (),
            budget=budget,
            timeout=timeout,
            config=config,
            ledger=ledger,
            observer=progress,
        )
    if accept or dismiss or defer or not report.findings:
        emit_report(report, format, output)
    elif all(stream and stream.isatty() for stream in (sys.stdin, sys.stderr)):
        emit_report(_triaged(report, ledger), format, output)
    else:
        if format in ("text", "markdown"):
            emit_result(dict, lambda: _listing(report, ledger), format, output)
        else:
            emit_report(report, format, output)
        flags = "--accept ID, --dismiss ID or --defer ID"
        say(f"There is no terminal. To decide: {program()} walk {report.walked.run} {flags}")


def _triaged(report: "WalkReport", ledger: str | None) -> "WalkReport":
    from crossjudge.api.decisions import Walk
    from crossjudge.cli.screen import Screen
    from crossjudge.cli.triage import Triage
    from crossjudge.config.ledgers import open_ledger
    from crossjudge.config.sync import blocking

    with open_ledger(ledger) as opened:
        walk = Walk(opened, report.walked.run)
        report = blocking(walk.record)([])
        try:
            with (screen := Screen()).opened():
                (triage := Triage(walk, report, screen)).run()
        except KeyboardInterrupt:
            say(f"Your decisions are kept. Go on with: {program()} walk {report.walked.run}")
            raise
        blocking(walk.publish)(triage.report)
        return triage.report


def _listing(report: "WalkReport", ledger: str | None) -> "Document":
    """The report, after the undecided findings in full."""
    from crossjudge.api.decisions import Walk
    from crossjudge.api.reports import document_of
    from crossjudge.config.ledgers import open_ledger
    from crossjudge.nodes.walk.outcome import card

    with open_ledger(ledger) as opened:
        pairs = zip(Walk(opened, report.walked.run).items, report.findings, strict=False)
    cards = [card(item, finding) for item, finding in pairs if not finding.decision]
    document = document_of(report)
    return document._replace(blocks=[*cards, *document.blocks])
