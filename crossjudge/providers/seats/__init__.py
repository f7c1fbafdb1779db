"""One way to reach a seat, whatever answers for it."""

import asyncio
from collections.abc import Sequence
from decimal import Decimal
from typing import TYPE_CHECKING

from crossjudge.providers.seats import agents, litellm
from crossjudge.providers.seats.script import scripted_reply
from crossjudge.state.calls import Failure, Reply, Signature
from crossjudge.state.seats import Price, Seat
from crossjudge.text.secrets import Masker

if TYPE_CHECKING:
    from langchain_core.messages import BaseMessage


def price_of(seat: Seat, model: str) -> Price | None:
    if seat.price or seat.kind == "agent":
        return seat.price
    if seat.kind == "model":
        return litellm.known_model(model).price
    return Price(input=Decimal(), output=Decimal())


def is_grounded(seat: Seat) -> bool:
    """Whether its model searches the web by itself. Such a model takes no tools."""
    return seat.kind == "model" and litellm.is_grounded(seat.model or "")


def not_ready(seat: Seat) -> Failure | None:
    """Why the seat cannot work, as far as that shows without spending anything."""
    if seat.agent:
        return agents.not_ready(seat)
    if seat.model:
        problems = [litellm.not_ready(seat, model) for model in (seat.model, *seat.fallbacks)]
        return problems[0] if all(problems) else None
    return None


async def get_ready(seat: Seat, model: str) -> Failure | None:
    """Does the slow set-up now, so that a crash during it leaves no call in doubt."""
    if seat.agent:
        return await asyncio.to_thread(agents.not_ready, seat)
    if seat.kind != "model":
        return not_ready(seat)
    if problem := litellm.not_ready(seat, model):
        return problem
    litellm.preload()
    return None


async def complete(
    seat: Seat,
    model: str,
    messages: Sequence["BaseMessage"],
    *,
    answer: Signature,
    tools: Sequence[Signature] = (),
    by_schema: bool = True,
    domains: Sequence[str] = (),
) -> Reply:
    """One request. Raises SeatError. `domains` narrows a Perplexity model's own search."""
    if seat.replies is not None:
        return scripted_reply(seat.replies, answer.name, messages[1].text)
    if seat.agent:
        return await agents.complete(seat, messages, answer)
    if tools:
        return await litellm.complete(
            seat, model, messages, tools=[*tools, answer], domains=domains
        )
    schema = answer if by_schema else None
    return await litellm.complete(seat, model, messages, schema=schema, domains=domains)


def unforeseen(seat: Seat, error: Exception) -> Failure:
    message = Masker([seat.api_key_env or ""]).line(f"{type(error).__name__}: {error}")
    cure = "Resume the run. If it happens again, it is a fault in crossjudge: please report it."
    return Failure(code="bad_request", message=message, cure=cure)


def prompt_was_cut(seat: Seat, model: str, prompt: str, reply: Reply) -> bool:
    return seat.kind in ("model", "agent") and litellm.prompt_was_cut(model, prompt, reply)
