"""`blindspot`."""

from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, Option

from crossjudge.cli import options as shared

if TYPE_CHECKING:
    from crossjudge.cli.progress import Progress
    from crossjudge.state.report import Report


def blindspot(
    target: Annotated[str, Argument(metavar="TARGET", help="A file or a folder.")],
    reviewer: Annotated[
        str | None,
        Option(metavar="NAME", help="The audit's instructions: a skill's name, or its path."),
    ] = None,
    author: Annotated[
        str | None,
        Option(metavar="MODEL", help="Who wrote it: a model, a seat, FAMILY=MODEL or human."),
    ] = None,
    external: Annotated[
        str | None, Option(metavar="SEAT_OR_MODEL", help="The outside auditor, if one is needed.")
    ] = None,
    yes: Annotated[
        bool,
        Option(
            "--yes", "-y", help="Take the suggested reviewer and the first configured outsider."
        ),
    ] = False,
    fail_on: Annotated[
        Literal["critical", "important", "minor", "never"] | None,
        Option(help="The least severity that blocks. By default, never."),
    ] = None,
    exclude: Annotated[
        list[str] | None, Option(metavar="GLOB", help="Leave these files out. Repeatable.")
    ] = None,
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
    """Show what a model misses when it audits its own family's work.

    Stages: select, circularity, audit, converge.
    """
    from crossjudge.api import protocols
    from crossjudge.cli.blindspot_menus import Menus
    from crossjudge.cli.progress import run_to_exit

    def start(progress: "Progress") -> "Report":
        return protocols.blindspot(
            target,
            reviewer=reviewer,
            author=author,
            external=external,
            fail_on=fail_on,
            exclude=exclude or (),
            output=output,
            chooser=Menus(yes, progress),
            observer=progress,
            **shared.for_a_run(seats, until, budget, timeout, config, ledger),
        )

    run_to_exit(start, format, output, allow_degraded)
