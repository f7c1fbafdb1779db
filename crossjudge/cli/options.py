"""Options that several commands share."""

from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Argument, Option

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
    from crossjudge.api.demo import demo_names

    return demo_names()


Run = Annotated[
    str,
    Argument(
        metavar="RUN", help="An id, a unique prefix of one, or `last`.", autocompletion=run_ids
    ),
]
Config = Annotated[
    Path | None, Option(metavar="FILE", help="Use this config file, as given, and no other.")
]
Ledger = Annotated[
    str | None,
    Option(
        metavar="PATH_OR_URL",
        help="A SQLite file or a postgresql:// URL. By default .crossjudge/ledger.db.",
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
Seats = Annotated[
    list[str] | None,
    Option(
        "--seat",
        metavar="SEAT",
        help="A seat's name, a model, FAMILY=MODEL or an agent. Repeat it for each seat.",
    ),
]
Until = Annotated[str | None, Option(metavar="STAGE", help="Pause after this stage.")]
Budget = Annotated[
    str | None, Option(metavar="USD", help="Make no call that could take the run past this.")
]
Timeout = Annotated[float | None, Option(metavar="SECONDS", help="Each call's time limit.")]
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
SingleFamily = Annotated[
    bool, Option("--single-family", help="Let one family check itself. Not independent.")
]


def for_a_run(
    seats: list[str] | None,
    until: str | None,
    budget: str | None,
    timeout: float | None,
    config: Path | None,
    ledger: str | None,
) -> dict[str, Any]:
    limits = {"until": until, "budget": budget, "timeout": timeout}
    return {"seats": seats or (), "config": config, "ledger": ledger, **limits}
