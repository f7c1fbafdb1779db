"""`claim` and `rethink`."""

from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Argument, Option

from crossjudge.cli import options as shared

Text = Annotated[
    str | None, Argument(metavar="TEXT", help="The words to check, unless --file has them.")
]
File = Annotated[
    Path | None, Option(metavar="FILE", help="Read the text from here; - is standard input.")
]


def claim(
    text: Text = None,
    file: File = None,
    each: Annotated[bool, Option("--each", help="Check each line as a claim of its own.")] = False,
    mode: Annotated[
        Literal["quick", "full", "direct"] | None,
        Option(help="Rubric only; against sources; by running commands. By default a judge picks."),
    ] = None,
    evidence: Annotated[
        list[Path] | None, Option(metavar="PATH", help="A file or folder of sources. Repeatable.")
    ] = None,
    observed: Annotated[
        list[Path] | None, Option(metavar="FILE", help="Something seen first-hand. Repeatable.")
    ] = None,
    lens: Annotated[
        str | None, Option(metavar="NAME", help="A field's questions and traps, or a file of them.")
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
    """Check whether a statement is sound enough to act on.

    Stages: route, rubric, evidence, observe, gate.
    """
    from crossjudge.api import protocols
    from crossjudge.cli.progress import run_each_to_exit, run_to_exit

    asked: dict[str, Any] = {
        "file": file,
        "mode": mode,
        "evidence": evidence or (),
        "observed": observed or (),
        "lens": lens,
        "single_family": single_family or None,
        **shared.for_a_run(seats, until, budget, timeout, config, ledger),
    }
    if each:
        run_each_to_exit(
            lambda bar: protocols.claim_each(text, **asked, observer=bar),
            format,
            output,
            allow_degraded,
        )
    run_to_exit(
        lambda seen: protocols.claim(text, **asked, observer=seen), format, output, allow_degraded
    )


def rethink(
    lane: Annotated[
        Literal["premise", "approach", "fresh"],
        Option(help="Question the problem; question the way; or compare with a cold answer."),
    ],
    text: Text = None,
    file: File = None,
    problem: Annotated[
        str | None, Option(metavar="TEXT", help="The problem alone. The fresh lane needs it.")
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
    """Examine a line of thinking: proceed, or reframe?

    Stages: solve, examine.
    """
    from crossjudge.api import protocols
    from crossjudge.cli.progress import run_to_exit

    asked: dict[str, Any] = {"lane": lane, "file": file, "problem": problem}
    common = shared.for_a_run(seats, until, budget, timeout, config, ledger) | asked
    run_to_exit(
        lambda seen: protocols.rethink(text, **common, observer=seen),
        format,
        output,
        allow_degraded,
    )
