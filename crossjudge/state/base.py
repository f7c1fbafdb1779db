"""The base of every data model."""

from typing import Any

from pydantic import BaseModel, ConfigDict

Json = dict[str, Any]


class Frozen(BaseModel):
    # A command touches few of the models, so each is built on first use.
    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)


def merged(old: Any, new: Any) -> Any:
    """The one reducer. Dictionaries merge by key, so the order in which branches end is lost."""
    if isinstance(old, dict) and isinstance(new, dict):
        return old | new
    return new
