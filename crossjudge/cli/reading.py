"""Commands that read the log. They exit 0 whatever a run's outcome was."""

from typing import Annotated

from typer import Argument, Option

from crossjudge.cli import options as shared
from crossjudge.cli.console import emit, emit_report, emit_result


def runs(
    limit: Annotated[int, Option(min=0, metavar="N", help="How many to list; 0 for all.")] = 50,
    ledger: shared.Ledger = None,
    config: shared.Unused = None,
    format: shared.Format = "text",
    output: shared.Output = None,
) -> None:
    """List runs, newest first."""
    from crossjudge.api import run_list
    from crossjudge.reports.listings import runs_document

    found = run_list.runs(limit=limit or None, ledger=ledger)
    emit_result(
        lambda: [run.model_dump() for run in found], lambda: runs_document(found), format, output
    )


def show(
    run: shared.Run = "last",
    at: shared.At = None,
    ledger: shared.Ledger = None,
    config: shared.Unused = None,
    format: shared.ReportFormat = "text",
    output: shared.Output = None,
) -> None:
    """Print a run's report again, in any format."""
    from crossjudge.api import runs as reading

    emit_report(reading.show(run, at=at, ledger=ledger), format, output)


def inspect(
    run: shared.Run = "last",
    after: Annotated[
        str | None, Option(metavar="STAGE", help="Show the state after this stage.")
    ] = None,
    events: Annotated[bool, Option("--events", help="List the log's events.")] = False,
    step: Annotated[
        str | None, Option(metavar="NAME", help="Show a step's, or a stage's, prompts and replies.")
    ] = None,
    at: shared.At = None,
    ledger: shared.Ledger = None,
    config: shared.Unused = None,
    format: shared.Format = "text",
    output: shared.Output = None,
) -> None:
    """Look inside a run: its steps, state, prompts and replies."""
    from crossjudge.api import runs as inspecting
    from crossjudge.graphs.registry import protocol_named
    from crossjudge.reports import inspection as layouts

    if events:
        stored = inspecting.events(run, step=step, after=after, at=at, ledger=ledger)
        emit_result(lambda: stored, lambda: layouts.events_document(stored), format, output)
    elif step:
        said = inspecting.exchanges(run, step, at=at, ledger=ledger)
        emit_result(lambda: said, lambda: layouts.exchanges_document(said), format, output)
    else:
        state, report = inspecting.inspect_with_report(run, after, at, ledger)
        layout = protocol_named(report.protocol).lay_out(report)
        faults = [str(notice) for notice in report.warnings if notice.degrades and notice.seat]
        document = layouts.state_document(state, layout, faults)
        emit_result(lambda: state, lambda: document, format, output)


def compare(
    first: Annotated[
        str, Argument(metavar="RUN_A", help="The earlier run.", autocompletion=shared.run_ids)
    ],
    second: Annotated[
        str, Argument(metavar="RUN_B", help="The later one.", autocompletion=shared.run_ids)
    ] = "last",
    ledger: shared.Ledger = None,
    config: shared.Unused = None,
    format: shared.Format = "text",
    output: shared.Output = None,
) -> None:
    """Show where two runs differ, finding by finding."""
    from crossjudge.api import runs as comparing
    from crossjudge.reports.listings import comparison_document

    comparison = comparing.compare(first, second, ledger=ledger)
    emit_result(comparison.model_dump, lambda: comparison_document(comparison), format, output)


def graph(
    protocol: Annotated[
        str,
        Argument(metavar="PROTOCOL", help="The protocol to draw.", autocompletion=shared.protocols),
    ] = "review",
    ledger: Annotated[str | None, Option(hidden=True)] = None,
    config: shared.Unused = None,
    output: shared.Output = None,
) -> None:
    """Print a protocol's graph as Mermaid."""
    from crossjudge.api import runs as reading

    emit(reading.graph(protocol), output)


COMMANDS = (runs, show, inspect, compare, graph)
