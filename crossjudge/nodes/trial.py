"""Trying a seat outside any run, through the same path as a real call."""

import time

from crossjudge.nodes.exchange import exchange
from crossjudge.nodes.requests import Form, ModelRequest
from crossjudge.providers import seats
from crossjudge.rules.replies import items_of
from crossjudge.rules.schemas import TEXT, listing, object_schema
from crossjudge.state.calls import Failure, Message
from crossjudge.state.seats import Seat

_TASK = 'This is a connection test. Answer with `findings`: the JSON object {"findings": []}.'


async def try_seat(seat: Seat, model: str) -> Failure | str:
    """Why it failed, or a phrase on how it answered."""
    if problem := await seats.get_ready(seat, model):
        return problem
    answer = listing("findings", "Give your answer.", object_schema(title=TEXT))
    request = ModelRequest(
        messages=(Message(role="user", parts=(_TASK,)),),
        form=Form(answer, lambda reply: items_of(reply, "findings")),
        tools=(),
        may_read=False,
        reminder="",
    )
    began = time.monotonic()
    for by_schema in (True, False):
        variant = {"model": model, "reminded": False, "schema": by_schema}
        outcome = await exchange(seat, request, variant)
        if outcome.get("failure", {}).get("code") != "schema_refused":
            break
    if "failure" in outcome:
        return Failure.model_validate(outcome["failure"])
    taken = time.monotonic() - began
    price = "" if seats.price_of(seat, model) else "; its price is unknown"
    return f"answered in {taken:.1f} s, with a context of {seat.context_tokens:,} tokens{price}"
