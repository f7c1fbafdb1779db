"""Commands on recorded runs. Those that only read exit 0 whatever a run's outcome was."""

import sys
from contextlib import suppress
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from crossjudge.cli import options as shared
from crossjudge.cli.console import emit, emit_report, emit_result, say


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
    from crossjudge.api import runs as api

    emit_report(api.show(run, at=at, ledger=ledger), format, output)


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
    from crossjudge.api import runs as api
    from crossjudge.api.reports import layout_of
    from crossjudge.reports import listings as layouts

    if events:
        stored = api.events(run, step=step, after=after, at=at, ledger=ledger)
        emit_result(lambda: stored, lambda: layouts.events_document(stored), format, output)
    elif step:
        said = api.exchanges(run, step, at=at, ledger=ledger)
        emit_result(lambda: said, lambda: layouts.exchanges_document(said), format, output)
    else:
        state, report = api.inspect_with_report(run, after, at, ledger)
        layout = layout_of(report)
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
    from crossjudge.api import runs as api
    from crossjudge.reports.listings import comparison_document

    comparison = api.compare(first, second, ledger=ledger)
    emit_result(comparison.model_dump, lambda: comparison_document(comparison), format, output)


def graph(
    protocol: Annotated[
        str,
        Argument(metavar="PROTOCOL", help="The protocol to draw.", autocompletion=shared.protocols),
    ] = "review",
    ledger: shared.UnusedLedger = None,
    config: shared.Unused = None,
    output: shared.Output = None,
) -> None:
    """Print a protocol's graph as Mermaid."""
    from crossjudge.api import runs as api

    emit(api.graph(protocol), output)


def replay(
    run: shared.Run = "last",
    at: shared.At = None,
    ledger: shared.Ledger = None,
    config: shared.Unused = None,
    format: shared.ReportFormat = "text",
    output: shared.Output = None,
) -> None:
    """Execute a run again from its log alone. Exits 1 on a mismatch."""
    from crossjudge.api.verify import replay_with_remark

    (report, mismatch), remark = replay_with_remark(run, at, ledger)
    if mismatch or not report:
        say(f"MISMATCH: {mismatch}")
        raise Exit(1)
    emit_report(report, format, output)
    if remark:
        say(f"The steps were not executed: this is the recorded report, checked as data. {remark}")
    else:
        say(f"Replayed run {report.run} offline: the same steps give the same report.")


def resume(
    run: shared.Run = "last",
    approve: Annotated[
        list[str] | None, Option(metavar="ID", help="Allow a step that the run waits on, or `all`.")
    ] = None,
    deny: Annotated[
        list[str] | None, Option(metavar="ID", help="Refuse one, or `all` the rest.")
    ] = None,
    until: shared.Until = None,
    budget: shared.Budget = None,
    timeout: shared.Timeout = None,
    allow_degraded: shared.AllowDegraded = False,
    config: shared.Config = None,
    ledger: shared.Ledger = None,
    format: shared.ReportFormat = "text",
    output: shared.Output = None,
) -> None:
    """Continue a run, without repeating a recorded call."""
    from crossjudge.api import resume as api
    from crossjudge.cli.progress import run_to_exit

    run_to_exit(
        lambda observer: api.resume(
            run,
            approve=approve or (),
            deny=deny or (),
            budget=budget,
            timeout=timeout,
            until=until,
            config=config,
            ledger=ledger,
            observer=observer,
        ),
        format,
        output,
        allow_degraded,
    )


def fork(
    run: shared.Run,
    from_stage: Annotated[
        str, Option("--from", metavar="STAGE", help="The first stage to do afresh.")
    ],
    seats: shared.Seats = None,
    at: shared.At = None,
    until: shared.Until = None,
    budget: shared.Budget = None,
    timeout: shared.Timeout = None,
    allow_degraded: shared.AllowDegraded = False,
    config: shared.Config = None,
    ledger: shared.Ledger = None,
    format: shared.ReportFormat = "text",
    output: shared.Output = None,
) -> None:
    """Redo a run from a stage, keeping the earlier ones.

    --seat fills the roles from that stage on. In a review, from r2 it names the judges.
    """
    from crossjudge.api import resume as api
    from crossjudge.cli.progress import run_to_exit

    run_to_exit(
        lambda observer: api.fork(
            run,
            from_stage,
            seats=seats or (),
            at=at,
            budget=budget,
            timeout=timeout,
            until=until,
            config=config,
            ledger=ledger,
            observer=observer,
        ),
        format,
        output,
        allow_degraded,
    )


def verify(
    run_or_file: Annotated[
        str, Argument(metavar="RUN_OR_FILE", help="A run, or an exported file.")
    ] = "last",
    head: Annotated[
        str | None, Option(metavar="HASH", help="A head noted earlier, which the run must hold.")
    ] = None,
    keys: Annotated[
        list[Path] | None,
        Option("--key", metavar="FILE", help="A public key that signed it. Repeat to allow more."),
    ] = None,
    subject: Annotated[
        Path | None,
        Option(metavar="FILE", help="The diff or text it must be about; - is standard input."),
    ] = None,
    ledger: shared.Ledger = None,
    config: shared.Unused = None,
    format: shared.Format = "text",
    output: shared.Output = None,
) -> None:
    """Check a run's chain, blindness, verdict and signature, offline. Exits 1 on a mismatch."""
    from crossjudge.api import verify as api
    from crossjudge.reports.listings import verification_document

    result = api.verify(run_or_file, head=head, keys=keys or (), subject=subject, ledger=ledger)
    emit_result(result.model_dump, lambda: verification_document(result), format, output)
    raise Exit(result.exit_code)


def export(
    run: shared.Run = "last",
    sign: Annotated[
        Path | None,
        Option(metavar="KEY", help="Add a signed in-toto statement, with this private key's file."),
    ] = None,
    at: shared.At = None,
    ledger: shared.Ledger = None,
    config: shared.Unused = None,
    output: shared.Output = None,
) -> None:
    """Write a run as JSON Lines that stand alone. They hold the reviewed code."""
    from crossjudge.api import transfer

    emit(transfer.export_run(run, at=at, sign=sign, passphrase=_passphrase, ledger=ledger), output)


def _passphrase() -> str | None:
    from getpass import getpass

    with suppress(EOFError):
        if sys.stdin and sys.stdin.isatty():
            return getpass("Passphrase for the key: ")
    return None


def import_(
    file: Annotated[Path, Argument(metavar="FILE", help="An exported run; - is standard input.")],
    ledger: shared.Ledger = None,
    config: shared.Unused = None,
    format: shared.Format = "text",
    output: shared.Output = None,
) -> None:
    """Add an exported run to the ledger, with its hashes intact."""
    from crossjudge.api import transfer
    from crossjudge.state.document import Document

    run = transfer.import_run(file, ledger=ledger)
    emit_result(lambda: {"run": run}, lambda: Document([], f"Imported run {run}."), format, output)


def prune(
    runs: Annotated[list[str] | None, Argument(metavar="RUN", help="Runs to remove.")] = None,
    older_than: Annotated[
        str | None, Option(metavar="AGE", help="Remove runs older than this, such as 30d.")
    ] = None,
    keep: Annotated[int | None, Option(metavar="N", min=0, help="Keep the newest N runs.")] = None,
    dry_run: Annotated[bool, Option("--dry-run", help="List them and remove nothing.")] = False,
    ledger: shared.Ledger = None,
    config: shared.Unused = None,
    format: shared.Format = "text",
    output: shared.Output = None,
) -> None:
    """Remove whole runs, and the blobs that only they used."""
    from crossjudge.api import transfer
    from crossjudge.reports.listings import pruned_document

    pruned = transfer.prune(
        runs or (), older_than=older_than, keep=keep, dry_run=dry_run, ledger=ledger
    )
    emit_result(pruned.model_dump, lambda: pruned_document(pruned), format, output)
