"""What a caller can ask of an audit."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated

from crossjudge.config.options import AUTHOR, Location, Offer, Opt, RunOptions
from crossjudge.doccheck.options import TIMEOUT, FigureOptions, TraceOptions


@dataclass(frozen=True, kw_only=True)
class AuditOptions(RunOptions, FigureOptions, TraceOptions):
    """Check a report's numbers, figures and reasoning.

    Stages: trace, render, read.
    """

    figures: Annotated[
        Sequence[Location],
        Opt("A matplotlib script to run. Repeatable.", "FIGURE.py", flag="--figure"),
    ] = ()
    figure_timeout: Annotated[float, Opt("A figure script's time limit.", "SECONDS")] = TIMEOUT
    author: Annotated[str | None, Opt(AUTHOR, "MODEL", http=Offer(max_length=200))] = None
    brief: Annotated[Location | None, Opt("Your own brief. It must pass lint.", "FILE")] = None
    # Files that are no evidence although a data folder holds them, such as the report's own.
    exclude: Sequence[Location] = ()
