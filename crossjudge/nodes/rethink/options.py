"""What a caller can ask of a rethink."""

from dataclasses import KW_ONLY, dataclass
from typing import Annotated, Literal

from crossjudge.config.options import Location, Offer, Opt, RunOptions


@dataclass(frozen=True)
class RethinkOptions(RunOptions):
    """Examine a line of thinking: proceed, or reframe?

    Stages: solve, examine.
    """

    text: Annotated[
        str | None, Opt("The words to check, unless --file has them.", "TEXT", argument="optional")
    ] = None
    _: KW_ONLY
    lane: Annotated[
        Literal["premise", "approach", "fresh"],
        Opt(
            "Question the problem; question the way; or compare with a cold answer.",
            http=Offer(),
            mcp=Offer(
                "premise: question the problem; approach: question the way; fresh: compare"
                " with the answer of a model that sees only `problem`."
            ),
        ),
    ]
    file: Annotated[
        Location | None, Opt("Read the text from here; - is standard input.", "FILE")
    ] = None
    problem: Annotated[
        str | None,
        Opt(
            "The problem alone. The fresh lane needs it.",
            "TEXT",
            http=Offer(),
            mcp=Offer("The problem alone, with no hint of an answer."),
        ),
    ] = None
    # It changes nothing here, so it has no flag.
    single_family: bool | None = None
