"""`[claim]` and `[rethink]`."""

from crossjudge.state.base import Frozen
from crossjudge.state.evidence import SearchSettings
from crossjudge.state.seats import Seconds


class ClaimSettings(Frozen):
    rubric: str | None = None
    evidence: str | None = None
    single_family: bool = False
    sources: tuple[str, ...] = ()
    search: SearchSettings | None = None
    high_priority: tuple[str, ...] = ()
    low_priority: tuple[str, ...] = ()
    allow_private: bool | tuple[str, ...] = False
    lenses: dict[str, str] = {}
    allow: tuple[str | tuple[str, ...], ...] = ()
    command_timeout: Seconds = 30


class RethinkSettings(Frozen):
    examiner: str | None = None
    solver: str | None = None
