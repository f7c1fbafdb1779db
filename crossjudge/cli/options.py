"""Options that several commands share."""

import os
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from crossjudge.cli.command import flag_of
from crossjudge.config.options import RunOptions
from crossjudge.state.errors import CrossjudgeError


def run_ids(incomplete: str) -> list[str]:
    from crossjudge.api.run_list import runs

    with suppress(CrossjudgeError):
        return ["last", *(each.run for each in runs(limit=50))]
    return ["last"]


def protocols(incomplete: str) -> list[str]:
    from crossjudge.graphs.registry import BUILT_IN

    return list(BUILT_IN)


def demos(incomplete: str) -> list[str]:
    from crossjudge.api.start import demo_names

    return demo_names()


def _without_colour(wanted: bool) -> None:
    if wanted:
        os.environ["NO_COLOR"] = "1"


Seats = Annotated[list[str] | None, flag_of(RunOptions, "seats")]
Until = Annotated[str | None, flag_of(RunOptions, "until")]
Budget = Annotated[str | None, flag_of(RunOptions, "budget")]
Timeout = Annotated[float | None, flag_of(RunOptions, "timeout")]
Config = Annotated[Path | None, flag_of(RunOptions, "config")]
Ledger = Annotated[str | None, flag_of(RunOptions, "ledger")]
Run = Annotated[
    str,
    Argument(
        metavar="RUN", help="An id, a unique prefix of one, or `last`.", autocompletion=run_ids
    ),
]
ReportFormat = Annotated[
    Literal["text", "json", "markdown", "sarif", "html"],
    Option("--format", envvar="CROSSJUDGE_FORMAT", show_envvar=False, help="The report's format."),
]
Format = Annotated[
    Literal["text", "json", "markdown", "html"], Option("--format", help="The result's format.")
]
Output = Annotated[
    Path | None, Option("--output", "-o", metavar="FILE", help="Write the result here.")
]
AllowDegraded = Annotated[
    bool,
    Option(
        "--allow-degraded",
        envvar="CROSSJUDGE_ALLOW_DEGRADED",
        show_envvar=False,
        help="Exit 0 on an incomplete run, if one seat read everything and nothing blocks.",
    ),
]
At = Annotated[str | None, Option(metavar="HEAD", help="An earlier pass, by its seal's hash.")]
# Accepted so that a script can pass one set of options to every command.
Unused = Annotated[Path | None, Option(hidden=True)]
UnusedLedger = Annotated[str | None, Option(hidden=True)]
NoColour = Annotated[
    bool, Option("--no-color", callback=_without_colour, help="Print without colour.")
]
