"""`crossjudge.toml`."""

from typing import Annotated, Any

from pydantic import Field, field_validator

from crossjudge.state.base import Frozen
from crossjudge.state.evidence import SearchSettings
from crossjudge.state.findings import Threshold, Waiver
from crossjudge.state.seats import Count, Dollars, SeatSettings, Seconds


class FinderSettings(Frozen):
    seat: str
    lens: str = "all"


class ReviewSettings(Frozen):
    finders: Annotated[tuple[FinderSettings, ...], Field(min_length=1)] | None = None
    judges: Annotated[tuple[str, ...], Field(min_length=1)] | None = None
    fail_on: Threshold = "important"
    single_family: bool = False
    max_lines: Count = 5_000
    max_bytes: Count = 1_000_000
    include: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    part_tokens: Annotated[int, Field(ge=200)] | None = None
    tool_turns: Annotated[int, Field(ge=0, le=50)] = 8
    tool_bytes: Annotated[int, Field(ge=0, le=10_000_000)] = 100_000

    @field_validator("finders", mode="before")
    @classmethod
    def _names_are_finders(cls, finders: Any) -> Any:
        if not isinstance(finders, list):
            return finders
        return [{"seat": each} if isinstance(each, str) else each for each in finders]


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


# The keys of each table that name seats.
ROLE_KEYS = {
    "review": ("finders", "judges"),
    "claim": ("rubric", "evidence"),
    "rethink": ("examiner", "solver"),
}


class Config(Frozen):
    budget: Dollars | None = None
    seats: dict[str, SeatSettings] = {}
    review: ReviewSettings = ReviewSettings.model_construct()
    claim: ClaimSettings = ClaimSettings.model_construct()
    rethink: RethinkSettings = RethinkSettings.model_construct()

    @property
    def key_names(self) -> list[str]:
        holders = (*self.seats.values(), self.claim.search)
        return [each.api_key_env for each in holders if each and each.api_key_env]


class Overrides(Frozen):
    """What a flag, or a `CROSSJUDGE_` variable of the same name, can set."""

    seats: tuple[str, ...] = ()
    budget: Dollars | None = None
    timeout: Seconds | None = None
    fail_on: Threshold | None = None
    single_family: bool | None = None


class WaiverFile(Frozen):
    waivers: tuple[Waiver, ...] = ()
