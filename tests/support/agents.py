"""Calling agent seats, and standing in for their programs."""

import asyncio
import json
import sys
from pathlib import Path

from langchain_core.messages import HumanMessage, SystemMessage

from crossjudge.providers.seats import SeatRequest, agents
from crossjudge.state.calls import Failure, Reply, SeatError, Signature
from crossjudge.state.seats import Seat
from crossjudge.text.schemas import object_schema
from tests.support import ROOT

AGENTS = ("claude", "codex", "gemini")
PROGRAMS = ROOT / ".cache/agents/node_modules/.bin"
# Each program's usual variables for its endpoint and its key.
VARIABLES = {
    "claude": ("ANTHROPIC_BASE_URL", "ANTHROPIC_API_KEY"),
    "codex": ("OPENAI_BASE_URL", "OPENAI_API_KEY"),
    "gemini": ("GOOGLE_GEMINI_BASE_URL", "GEMINI_API_KEY"),
}
CLEAN = {"findings": []}
SCHEMA = Signature(
    name="findings",
    description="What was found.",
    parameters=object_schema(findings={"type": "array", "items": {"type": "string"}}),
)


def agent_seat(agent: str, **settings) -> Seat:
    usual = {"context_tokens": 100_000, "max_tokens": 8000, "timeout": 120}
    return Seat(name=agent, agent=agent, family=agents.FAMILIES[agent], **usual | settings)


def call(seat: Seat, subject: str = "Review this.") -> Reply | Failure:
    messages = [SystemMessage("Be exact."), HumanMessage(subject)]
    try:
        return asyncio.run(
            agents.AgentBackend().complete(seat, SeatRequest(seat.label, messages, SCHEMA))
        )
    except SeatError as error:
        return error.failure


def write(path: Path, content: str | dict) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(content if isinstance(content, str) else json.dumps(content))
    return path


def write_program(path: Path, python: str) -> Path:
    write(path, f"#!{sys.executable}\nimport json, os, sys\n{python}\n").chmod(0o755)
    return path
