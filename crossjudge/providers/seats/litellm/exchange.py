"""Everything that was seen of one call."""

import json
from concurrent.futures import Future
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
    # Resolved when the caller stops waiting: nothing more is sent, and the request is dropped.
    abandoned: Future[None] = field(default_factory=Future)

    @cached_property
    def body(self) -> Any:
        """To be read only once `text` is set."""
        try:
            return json.loads(self.text)
        except (ValueError, RecursionError):
            return None
