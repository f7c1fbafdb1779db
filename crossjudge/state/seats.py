"""A seat: a named participant in a run."""

import json
from decimal import Decimal
from typing import Annotated, Any, Literal

from pydantic import Field, field_serializer, field_validator

from crossjudge.state.base import Frozen, Json

Dollars = Annotated[Decimal, Field(ge=0, allow_inf_nan=False)]
Seconds = Annotated[float, Field(gt=0, le=86_400)]
Count = Annotated[int, Field(gt=0, le=1_000_000_000)]


class Price(Frozen):
    """US dollars per million tokens."""

    input: Dollars
    output: Dollars

    def of(self, input_tokens: int, output_tokens: int) -> Decimal:
        return (self.input * input_tokens + self.output * output_tokens) / 1_000_000


class SeatSettings(Frozen):
    """A `[seats.NAME]` table, as the user wrote it."""

    model: str | None = None
    agent: Literal["claude", "codex", "gemini"] | None = None
    command: tuple[str, ...] | None = None
    script: str | None = None
    family: str | None = None
    fallbacks: tuple[str, ...] = ()
    api_base: str | None = None
    api_key_env: str | None = None
    context_tokens: Count | None = None
    max_tokens: Count | None = None
    price: Price | None = None
    timeout: Seconds = 300
    concurrency: Count = 8
    retries: Annotated[int, Field(ge=0, le=10)] = 3
    # Whether the model can call tools. Without them it asks for code in its reply.
    tools: bool | None = None
    params: Json = {}

    # The log holds no floats, and a provider's parameters must come back exactly.
    @field_serializer("params", when_used="json")
    def _params_as_text(self, params: Json) -> str:
        return json.dumps(params, sort_keys=True, default=str)

    @field_validator("params", mode="before")
    @classmethod
    def _params_from_text(cls, params: Any) -> Any:
        return json.loads(params) if isinstance(params, str) else params


class Seat(SeatSettings):
    """A seat with every default worked out. This is what the log holds."""

    name: str
    family: str
    context_tokens: Count
    max_tokens: Count
    # A scripted seat's replies, so that the run needs no file later.
    replies: str | None = None
    # Whether the model searches the web by itself, and cites what it used.
    searches: bool = False

    @property
    def kind(self) -> Literal["agent", "model", "script", "command", "file"]:
        if self.agent:
            return "agent"
        if self.model:
            return "model"
        if self.script:
            return "script"
        return "command" if self.command else "file"

    @property
    def is_reader(self) -> bool:
        """Whether it takes prompts. Analyzers and findings files only put findings forward."""
        return self.kind in ("agent", "model", "script")

    @property
    def label(self) -> str:
        """What answers for this seat."""
        if self.agent:
            return f"{self.agent} CLI" + (f" ({self.model})" if self.model else "")
        if self.command:
            return " ".join(self.command)
        return self.model or ("scripted" if self.script else "findings file")

    def answers_like(self, other: "Seat") -> bool:
        """Whether the two differ only in how they are reached, and within what limits."""
        fields = ("model", "agent", "command", "replies", "family", "params")
        return all(getattr(self, field) == getattr(other, field) for field in fields)
