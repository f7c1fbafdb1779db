"""What a caller can ask of a review."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from pathlib import Path

from crossjudge.api.ledgers import Location
from crossjudge.graphs.observer import Observer
from crossjudge.state.findings import Threshold


@dataclass(frozen=True)
class ReviewOptions:
    """Each is the command line's option of the same name."""

    # A diff's text or bytes, or the Path of a file that holds one.
    diff: str | bytes | Path | None = None
    _: KW_ONLY
    base: str | None = None
    staged: bool = False
    pr: int | str | None = None
    # A folder in the repository. By default, the current one.
    repo: Location | None = None
    include: Sequence[str] = ()
    exclude: Sequence[str] = ()
    findings: Sequence[Location] = ()
    seats: Sequence[str] = ()
    single_family: bool | None = None
    fail_on: Threshold | None = None
    budget: float | str | None = None
    timeout: float | None = None
    until: str | None = None
    force: bool = False
    # True for the earlier run that fits best, or a run's id.
    reuse: bool | str = False
    post: bool = False
    config: Location | None = None
    ledger: Location | None = None
    observer: Observer | None = None
