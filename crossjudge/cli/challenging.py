"""`challenge`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from crossjudge.cli import options as shared

if TYPE_CHECKING:
    from crossjudge.ledger.journal import Observer
    from crossjudge.state.report import Report


def challenge(
    target: Annotated[
        str, Argument(metavar="TARGET", help="A plan, a design or a diff; - is standard input.")
    ],
    no_cross_check: Annotated[
        bool, Option("--no-cross-check", help="Do without the second, blind attack.")
    ] = False,
    signatures: Annotated[
        Path | None, Option(metavar="FILE", help="Known invariants, whose names are reused.")
    ] = None,
    symptoms: Annotated[
        Path | None, Option(metavar="FILE", help="What the target, a diff, is meant to fix.")
    ] = None,
    filter_spec: Annotated[
        Path | None,
        Option(metavar="FILE", help="The grammar of what an allow- or deny-list judges."),
    ] = None,
    classifier: Annotated[
        str | None,
        Option(metavar="COMMAND", help="Reads one test input, and prints admitted or refused."),
    ] = None,
    generator: Annotated[
        str | None, Option(metavar="COMMAND", help="Prints test inputs, one on each line.")
    ] = None,
    code: Annotated[
        Path | None, Option(metavar="FOLDER", help="Read this code, in place of the repository.")
    ] = None,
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
    """Red-team a plan, a design or a large change.

    Stages: scope, attack, refute, converge.
    """
    from crossjudge.api import protocols
    from crossjudge.cli.progress import run_to_exit

    def start(observer: "Observer") -> "Report":
        return protocols.challenge(
            target,
            cross_check=not no_cross_check,
            signatures=signatures,
            symptoms=symptoms,
            filter_spec=filter_spec,
            classifier=classifier,
            generator=generator,
            code=code,
            single_family=single_family or None,
            observer=observer,
            **shared.for_a_run(seats, until, budget, timeout, config, ledger),
        )

    run_to_exit(start, format, output, allow_degraded)
