"""What a caller can ask of a review."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from pathlib import Path

from crossjudge.config.options import RunOptions
from crossjudge.ledger.lookup import Location
from crossjudge.state.findings import Threshold


@dataclass(frozen=True)
class ReviewOptions(RunOptions):
    """Each is the command line's option of the same name."""

    # A diff's text or bytes, or the Path of a file that holds one.
    diff: str | bytes | Path | None = None
    _: KW_ONLY
    base: str | None = None
    staged: bool = False
    pr: int | str | None = None
    include: Sequence[str] = ()
    exclude: Sequence[str] = ()
    findings: Sequence[Location] = ()
    fail_on: Threshold | None = None
    decoys: int | None = None
    force: bool = False
    # True for the earlier run that fits best, or a run's id.
    reuse: bool | str = False
    post: bool = False
