"""The base of the forges' replies, of which we read only a few fields."""

from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field

# It is passed to git and written into our markers, so nothing else may pass for one.
Commit = Annotated[str, Field(pattern=r"^(?:[0-9a-f]{40}|[0-9a-f]{64})$")]


class Partial(BaseModel):
    model_config = ConfigDict(frozen=True, extra="ignore", defer_build=True)
