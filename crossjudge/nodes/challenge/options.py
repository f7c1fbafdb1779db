"""What a caller can ask of a challenge."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Annotated

from crossjudge.config.options import Location, Offer, Opt, RunOptions


@dataclass(frozen=True)
class ChallengeOptions(RunOptions):
    """Red-team a plan, a design or a large change.

    Stages: scope, attack, refute, converge.
    """

    # A file. A string that is a sentence or more, and names no file, is the text itself.
    target: Annotated[
        Location | None,
        Opt(
            "A plan, a design or a diff; - is standard input.",
            "TARGET",
            argument="required",
            cli_type=str,
        ),
    ] = None
    _: KW_ONLY
    # In place of `target`: the text, whatever it looks like.
    text: str | None = None
    cross_check: Annotated[
        bool,
        Opt("Do without the second, blind attack.", http=Offer("Make a second, blind attack.")),
    ] = True
    signatures: Annotated[
        Location | None, Opt("Known invariants, whose names are reused.", "FILE")
    ] = None
    symptoms: Annotated[
        Location | None, Opt("What the target, a diff, is meant to fix.", "FILE")
    ] = None
    filter_spec: Annotated[
        Location | None, Opt("The grammar of what an allow- or deny-list judges.", "FILE")
    ] = None
    # A command line, which is split but given to no shell, or its words.
    classifier: Annotated[
        str | Sequence[str] | None,
        Opt("Reads one test input, and prints admitted or refused.", "COMMAND"),
    ] = None
    generator: Annotated[
        str | Sequence[str] | None, Opt("Prints test inputs, one on each line.", "COMMAND")
    ] = None
    code: Annotated[
        Location | None, Opt("Read this code, in place of the repository.", "FOLDER")
    ] = None
    exclude: Annotated[
        Sequence[str], Opt("Keep matching files from every seat. Repeatable.", "GLOB")
    ] = ()
