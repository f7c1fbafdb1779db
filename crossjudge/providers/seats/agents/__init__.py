"""Seats filled by the user's own agent CLIs. Importing this is cheap."""

from crossjudge.providers.seats.agents.call import AgentStatus, complete, not_ready, status

__all__ = ["CONTEXT_TOKENS", "FAMILIES", "AgentStatus", "complete", "not_ready", "status"]

FAMILIES = {"claude": "anthropic", "codex": "openai", "gemini": "google"}
# Below the smallest window among each program's models, to leave room for its own text.
CONTEXT_TOKENS = {"claude": 180_000, "codex": 240_000, "gemini": 900_000}
