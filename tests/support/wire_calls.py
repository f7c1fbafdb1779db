"""Calling the loopback server through real LiteLLM."""

import asyncio

import pytest
from langchain_core.messages import HumanMessage, SystemMessage

from crossjudge.providers.seats import SeatRequest, backend_for
from crossjudge.state.calls import Failure, Reply, SeatError, Signature
from crossjudge.state.seats import Seat


def signature(name: str, field: str, schema: dict) -> Signature:
    parameters = {"type": "object", "properties": {field: schema}, "required": [field]}
    return Signature(
        name=name, description=name, parameters=parameters | {"additionalProperties": False}
    )


FINDINGS = signature("findings", "findings", {"type": "array", "items": {"type": "string"}})
READ_FILE = signature("read_file", "path", {"type": "string"})
CLEAN = {"findings": []}


def conversation(subject: str = "The subject.") -> list:
    blocks = [{"type": "text", "text": text} for text in (subject, "The task.")]
    return [SystemMessage("The rules."), HumanMessage(blocks)]


def seat_of(settings: dict) -> Seat:
    defaults = {"name": "s", "family": "f", "context_tokens": 100_000, "max_tokens": 2000}
    return Seat(**(defaults | {"timeout": 30} | settings))


def complete(seat: Seat, model: str, messages: list, schema: Signature | None = None, tools=()):
    others = [tool for tool in tools if tool != FINDINGS]
    request = SeatRequest(model, messages, schema or FINDINGS, others, by_schema=bool(schema))
    return backend_for(seat).complete(seat, request)


def ask(settings: dict, messages: list | None = None, model: str | None = None, **options) -> Reply:
    seat = seat_of(settings)
    return asyncio.run(complete(seat, model or seat.model, messages or conversation(), **options))


def failure_of(settings: dict, **options) -> Failure:
    with pytest.raises(SeatError) as raised:
        ask(settings, **options)
    return raised.value.failure
