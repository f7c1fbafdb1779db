"""Seats filled by the user's own agent CLIs."""

import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

from crossjudge.state.calls import Failure, Reply, SeatError, Signature
from crossjudge.state.seats import Seat

if TYPE_CHECKING:
    from langchain_core.messages import BaseMessage

FAMILIES = {"claude": "anthropic", "codex": "openai", "gemini": "google"}
CONTEXT_TOKENS = {"claude": 150_000, "codex": 200_000, "gemini": 800_000}
_UNBUILT = Failure(code="not_ready", message="Agent seats cannot run yet.", cure="Use a model.")


@dataclass(frozen=True)
class AgentStatus:
    installed: bool
    credential: Literal["headless", "login", "none"]
    detail: str


def status(agent: str) -> AgentStatus:
    return AgentStatus(bool(shutil.which(agent)), "none", _UNBUILT.message)


def not_ready(seat: Seat) -> Failure | None:
    return _UNBUILT


async def complete(seat: Seat, messages: Sequence["BaseMessage"], schema: Signature) -> Reply:
    raise SeatError(_UNBUILT)
