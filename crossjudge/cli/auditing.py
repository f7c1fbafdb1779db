"""`audit`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from crossjudge.cli import doccheck
from crossjudge.cli import options as shared
from crossjudge.cli.console import say

if TYPE_CHECKING:
    from crossjudge.ledger.journal import Observer
    from crossjudge.state.report import Report

Figures = Annotated[
    list[Path] | None,
    Option("--figure", metavar="FIGURE.py", help="A matplotlib script to run. Repeatable."),
]
Author = Annotated[
    str | None,
    Option(metavar="MODEL", help="Who wrote it: a model, a seat, FAMILY=MODEL or human."),
]


def audit(
    doc: doccheck.Doc,
    more_data: doccheck.MoreData = None,
    data: doccheck.Data = None,
    figures: Figures = None,
    author: Author = None,
    brief: doccheck.Brief = None,
    derive: doccheck.Derive = None,
    allow: doccheck.Allow = None,
    strict: doccheck.Strict = False,
    no_vague: doccheck.NoVague = False,
    verbose: doccheck.Verbose = False,
    scale: doccheck.Scale = 0.30,
    min_ratio: doccheck.MinRatio = 4.5,
    outline: doccheck.Outline = None,
    figure_timeout: doccheck.ScriptTimeout = 120,
    no_color: doccheck.NoColour = False,
    single_family: shared.SingleFamily = False,
    seats: shared.Seats = None,
    until: shared.Until = None,
    budget: shared.Budget = None,
    timeout: shared.Timeout = None,
    allow_degraded: shared.AllowDegraded = False,
    config: shared.Config = None,
    ledger: shared.Ledger = None,
    format: shared.ReportFormat = "text",
    output: shared.Output = None,
) -> None:
    """Check a report's numbers, figures and reasoning.

    Stages: trace, render, read.
    """
    from crossjudge.api import protocols
    from crossjudge.cli.progress import run_to_exit

    def start(observer: "Observer") -> "Report":
        report = protocols.audit(
            doc,
            data=doccheck.data_paths(data, more_data),
            derive=derive or (),
            allow=allow,
            strict=strict,
            vague=not no_vague,
            figures=figures or (),
            scale=scale,
            min_ratio=min_ratio,
            outline=outline,
            figure_timeout=figure_timeout,
            author=author,
            brief=brief,
            exclude=[output] if output else (),
            single_family=single_family or None,
            observer=observer,
            **shared.for_a_run(seats, until, budget, timeout, config, ledger),
        )
        for number in report.trace.numbers if verbose and report.trace else ():
            say(f"line {number.line}: {number.text} is {number.status} {number.source or ''}")
        return report

    run_to_exit(start, format, output, allow_degraded)
