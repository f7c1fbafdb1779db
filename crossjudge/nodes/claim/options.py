"""What a caller can ask of a claim run."""

from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import Annotated, Literal

from crossjudge.config.options import Location, Offer, Opt, RunOptions


@dataclass(frozen=True)
class ClaimOptions(RunOptions):
    """Check whether a statement is sound enough to act on.

    Stages: route, rubric, evidence, observe, gate.
    """

    text: Annotated[
        str | None, Opt("The words to check, unless --file has them.", "TEXT", argument="optional")
    ] = None
    _: KW_ONLY
    file: Annotated[
        Location | None, Opt("Read the text from here; - is standard input.", "FILE")
    ] = None
    mode: Annotated[
        Literal["quick", "full", "direct"] | None,
        Opt(
            "Rubric only; against sources; by running commands. By default a judge picks.",
            http=Offer(),
            mcp=Offer(
                "Best left out. quick: rubric only, which is never a pass; full: against"
                " sources; direct: by commands that the user allows."
            ),
        ),
    ] = None
    evidence: Annotated[
        Sequence[Location], Opt("A file or folder of sources. Repeatable.", "PATH")
    ] = ()
    observed: Annotated[
        Sequence[Location], Opt("Something seen first-hand. Repeatable.", "FILE")
    ] = ()
    lens: Annotated[
        str | None,
        Opt(
            "A field's questions and traps, or a file of them.",
            "NAME",
            http=Offer("A built-in or configured lens's name."),
        ),
    ] = None
    # For a caller that takes `pass` as leave to act: a claim with no gate is then incomplete.
    needs_gate: bool = False
    # More evidence and observations, as text by file name.
    evidence_texts: Mapping[str, str] = field(default_factory=dict)
    observed_texts: Mapping[str, str] = field(default_factory=dict)
