"""What a caller can ask of an audit."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass

from crossjudge.config.options import RunOptions
from crossjudge.doccheck.figures.render import TIMEOUT
from crossjudge.doccheck.figures.rules import MIN_RATIO, SCALE
from crossjudge.ledger.lookup import Location


@dataclass(frozen=True)
class AuditOptions(RunOptions):
    doc: Location
    _: KW_ONLY
    data: Sequence[Location] = ()
    derive: Sequence[str] = ()
    allow: Location | None = None
    strict: bool = False
    vague: bool = True
    figures: Sequence[Location] = ()
    scale: float = SCALE
    min_ratio: float = MIN_RATIO
    outline: Location | None = None
    figure_timeout: float = TIMEOUT
    author: str | None = None
    brief: Location | None = None
    # Files that are no evidence although a data folder holds them, such as the report's own.
    exclude: Sequence[Location] = ()
