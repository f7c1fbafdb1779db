"""Following several runs at once, with a progress bar."""

import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NoReturn

import typer
from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeElapsedColumn

from crossjudge.cli.console import announce, check_output, emit, emit_result, say
from crossjudge.ledger.events import Event, Sealed, payload_as
from crossjudge.ledger.journal import Observer
from crossjudge.nodes.claim.report import batch_document, batch_json
from crossjudge.reports import Format
from crossjudge.state.claim import ClaimReport
from crossjudge.state.report import Notice


class Bar(Observer):
    """It never asks for an approval: a run that needs one pauses, and the others go on."""

    def __init__(self, label: str) -> None:
        columns = (label, BarColumn(), MofNCompleteColumn(), TimeElapsedColumn())
        console = Console(stderr=True)
        self.display = Progress(*columns, console=console, disable=not sys.stderr.isatty())
        self._task = self.display.add_task("", total=None)
        self._done = self._total = 0

    def expect(self, runs: int) -> None:
        self._total = runs
        self.display.update(self._task, total=runs)

    def notice(self, notice: Notice) -> None:
        say(f"warning: {notice}")

    def event(self, event: Event) -> None:
        if event.type == "sealed":
            self._done += 1
            self.display.advance(self._task)
            if self.display.disable:
                outcome = payload_as(Sealed, event).outcome
                say(f"{self._done}/{self._total} run {event.run}: {outcome}")


def run_each_to_exit(
    start: Callable[[Observer], Sequence[ClaimReport]],
    format: Format,
    output: Path | None,
    allow_degraded: bool,
) -> NoReturn:
    check_output(output)
    bar = Bar("claims")
    with bar.display:
        reports = start(bar)
    document = batch_document(reports)
    if format == "sarif":
        from crossjudge.api.reports import render_together

        emit(render_together(reports), output)
    else:
        emit_result(lambda: batch_json(reports), lambda: document, format, output)
    announce(document, format, output)
    codes = {report.exit_code(allow_degraded=allow_degraded) for report in reports}
    raise typer.Exit(1 if 1 in codes else max(codes))
