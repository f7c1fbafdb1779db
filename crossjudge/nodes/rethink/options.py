"""What a caller can ask of a rethink."""

from dataclasses import KW_ONLY, dataclass

from crossjudge.config.options import RunOptions
from crossjudge.ledger.lookup import Location
from crossjudge.state.rethink import Lane


@dataclass(frozen=True)
class RethinkOptions(RunOptions):
    text: str | None = None
    _: KW_ONLY
    lane: Lane
    file: Location | None = None
    problem: str | None = None
