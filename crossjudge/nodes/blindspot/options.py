"""What a caller can ask of a blindspot run."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Annotated, Any

from crossjudge.config.options import AUTHOR, FailOn, Location, Offer, Opt, RunOptions


@dataclass(frozen=True)
class BlindspotOptions(RunOptions):
    """Show what a model misses when it audits its own family's work.

    Stages: select, circularity, audit, converge.
    """

    target: Annotated[
        Location, Opt("A file or a folder.", "TARGET", argument="required", cli_type=str)
    ]
    _: KW_ONLY
    reviewer: Annotated[
        Location | None,
        Opt("The audit's instructions: a skill's name, or its path.", "NAME", cli_type=str),
    ] = None
    author: Annotated[
        str | None,
        Opt(
            AUTHOR,
            "MODEL",
            http=Offer("Who wrote the files: a model, or human.", max_length=200),
            mcp=Offer("The model that wrote it.", max_length=200),
        ),
    ] = None
    external: Annotated[
        str | None,
        Opt(
            "The outside auditor, if one is needed.",
            "SEAT_OR_MODEL",
            http=Offer("A seat's name.", max_length=200),
        ),
    ] = None
    yes: Annotated[
        bool,
        Opt(
            "Take the suggested reviewer and the first configured outsider.",
            flag="--yes -y",
            http=Offer("Take the suggested reviewer."),
        ),
    ] = False
    fail_on: Annotated[
        FailOn | None,
        Opt(
            "The least severity that blocks, in any bucket. By default only agreed findings"
            " block, from important up.",
            http=Offer(),
        ),
    ] = None
    exclude: Annotated[Sequence[str], Opt("Leave these files out. Repeatable.", "GLOB")] = ()
    # It changes nothing here, so it has no flag.
    single_family: bool | None = None
    # Where the report will go. An earlier one there would tell each auditor what the other said.
    output: Location | None = None
    # The intake's `Chooser`, through which the command line shows its menus.
    chooser: Any = None
