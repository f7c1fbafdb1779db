"""`[review]`."""

from typing import Annotated, Any

from pydantic import Field, field_validator

from crossjudge.state.base import Frozen
from crossjudge.state.decoys import DecoyCount
from crossjudge.state.findings import Threshold
from crossjudge.state.seats import Count


class FinderSettings(Frozen):
    seat: str
    lens: str = "all"


class ReviewSettings(Frozen):
    finders: Annotated[tuple[FinderSettings, ...], Field(min_length=1)] | None = None
    judges: Annotated[tuple[str, ...], Field(min_length=1)] | None = None
    fail_on: Threshold = "important"
    single_family: bool = False
    decoys: DecoyCount = 0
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
