"""`[challenge]`."""

from typing import Annotated

from pydantic import Field

from crossjudge.state.base import Frozen
from crossjudge.state.seats import Seconds


class ChallengeSettings(Frozen):
    attacker: str | None = None
    refuter: str | None = None
    cross_check: str | None = None
    single_family: bool = False
    templates: dict[str, str] = {}
    part_tokens: Annotated[int, Field(ge=200)] | None = None
    tool_turns: Annotated[int, Field(ge=0, le=50)] = 8
    tool_bytes: Annotated[int, Field(ge=0, le=10_000_000)] = 100_000
    # The rest are for a filter.
    readers: tuple[str, ...] = ()
    classifier: tuple[str, ...] | str = ()
    generator: tuple[str, ...] | str = ()
    command_timeout: Seconds = 30
