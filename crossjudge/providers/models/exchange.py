"""Everything that was seen of one call."""

import json
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from crossjudge.state.base import Json


@dataclass
class Exchange:
    # From the wire. `status` stays None unless a whole response arrived.
    sent: bool = False
    host: str | None = None
    credentials: list[str] = field(default_factory=list, repr=False)
    status: int | None = None
    headers: dict[str, str] = field(default_factory=dict)
    text: str = ""
    # From LiteLLM: the reply in OpenAI's shape and its cost, or what was raised.
    message: Json | None = None
    cost: float | None = None
    error: Exception | None = None
    # Set when the caller stops waiting, so that nothing is sent afterwards.
    abandoned: bool = False

    @cached_property
    def body(self) -> Any:
        try:
            return json.loads(self.text)
        except (ValueError, RecursionError):
            return None
