"""The options that `audit` shares with `trace` and `render`."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Annotated

from crossjudge.config.options import Location, Offer, Opt

SCALE = 0.30
MIN_RATIO = 4.5
TIMEOUT = 120


@dataclass(frozen=True)
class TraceOptions:
    doc: Annotated[
        Location, Opt("Markdown, text, LaTeX, HTML or a notebook.", "DOC", argument="required")
    ]
    _: KW_ONLY
    data: Annotated[Sequence[Location], Opt("Result files, or folders of them.", "PATH...")] = ()
    derive: Annotated[
        Sequence[str], Opt("A shell command whose output is evidence. Repeatable.", "CMD")
    ] = ()
    allow: Annotated[
        Location | None,
        Opt("Exempt numbers, with reasons. By default crossjudge-allow.txt.", "FILE"),
    ] = None
    strict: Annotated[bool, Opt("Fail on quantities in words too.", http=Offer())] = False
    vague: Annotated[
        bool, Opt("Do not report quantities in words.", http=Offer("Report quantities in words."))
    ] = True


@dataclass(frozen=True, kw_only=True)
class FigureOptions:
    scale: Annotated[float, Opt("The fraction of its size at which a figure will be seen.")] = SCALE
    min_ratio: Annotated[float, Opt("The contrast that text under 24 pt needs.")] = MIN_RATIO
    outline: Annotated[
        Location | None, Opt("Write the figure with its problems outlined.", "FILE.png")
    ] = None
