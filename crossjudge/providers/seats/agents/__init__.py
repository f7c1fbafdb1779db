"""Seats filled by the user's own agent CLIs."""

import asyncio

from crossjudge.providers.seats.agents.call import AgentStatus, complete, not_ready, status
from crossjudge.providers.seats.backend import ReadFile, SeatBackend, SeatFacts, SeatRequest
from crossjudge.providers.seats.litellm.reply import prompt_was_cut
from crossjudge.state.calls import Failure, Reply
from crossjudge.state.seats import Seat, SeatSettings
from crossjudge.text.families import infer_family

__all__ = ["FAMILIES", "AgentBackend", "AgentStatus", "complete", "not_ready", "status"]

FAMILIES = {"claude": "anthropic", "codex": "openai", "gemini": "google"}
# Below the smallest window among each program's models, to leave room for its own text.
_CONTEXT_TOKENS = {"claude": 180_000, "codex": 240_000, "gemini": 900_000}


class AgentBackend(SeatBackend):
    def family(self, written: SeatSettings) -> str | None:
        usual = FAMILIES[written.agent or ""]
        if not written.model:
            return usual
        # Another endpoint may serve anyone's model.
        return infer_family(written.model) or (None if written.api_base else usual)

    def facts(self, written: SeatSettings, read: ReadFile) -> SeatFacts:
        return SeatFacts(context_tokens=_CONTEXT_TOKENS[written.agent or ""])

    def not_ready(self, seat: Seat) -> Failure | None:
        return not_ready(seat)

    async def ready(self, seat: Seat, model: str) -> Failure | None:
        return await asyncio.to_thread(not_ready, seat)

    async def complete(self, seat: Seat, request: SeatRequest) -> Reply:
        return await complete(seat, request.messages, request.answer)

    def prompt_was_cut(self, model: str, prompt: str, reply: Reply) -> bool:
        return prompt_was_cut(model, prompt, reply)

    def access(self, seat: Seat) -> str | None:
        return status(seat.agent or "").detail
