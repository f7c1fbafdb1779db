"""`[blindspot]`."""

from typing import Annotated

from pydantic import Field

from crossjudge.state.base import Frozen
from crossjudge.state.findings import Threshold


class BlindspotSettings(Frozen):
    inside: str | None = None
    external: str | None = None
    matcher: str | None = None
    # Folders, besides the working directory and ~/.claude, in which a target may lie.
    roots: tuple[str, ...] = ()
    # Folders that hold reviewers.
    reviewers: tuple[str, ...] = ()
    built_in_reviewers: bool = True
    templates: dict[str, str] = {}
    fail_on: Threshold = "never"
    exclude: tuple[str, ...] = ()
    max_bytes: Annotated[int, Field(gt=0, le=50_000_000)] = 20_000_000
    part_tokens: Annotated[int, Field(ge=200)] | None = None
    tool_turns: Annotated[int, Field(ge=0, le=50)] = 8
    tool_bytes: Annotated[int, Field(ge=0, le=10_000_000)] = 100_000
