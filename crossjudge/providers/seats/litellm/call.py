"""One request to one model."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from crossjudge.providers.seats.litellm.citations import domain_filter
from crossjudge.providers.seats.litellm.credentials import not_ready
from crossjudge.providers.seats.litellm.errors import classify, timed_out
from crossjudge.providers.seats.litellm.exchange import Exchange
from crossjudge.providers.seats.litellm.keys import Masker
from crossjudge.providers.seats.litellm.reply import read_reply
from crossjudge.providers.seats.litellm.request import build_request
from crossjudge.providers.seats.litellm.target import target_of
from crossjudge.state.calls import Failure, Reply, SeatError, Signature
from crossjudge.state.seats import Seat

if TYPE_CHECKING:
    from langchain_core.messages import BaseMessage


async def complete(
    seat: Seat,
    model: str,
    messages: Sequence[BaseMessage],
    *,
    schema: Signature | None = None,
    tools: Sequence[Signature] = (),
    domains: Sequence[str] = (),
) -> Reply:
    """Returns whatever reply came, cut or empty too, and raises SeatError if none did."""
    import asyncio

    from crossjudge.providers.seats.litellm.worker import in_thread, load_gateway

    if failure := not_ready(seat, model):
        raise SeatError(failure)
    target = target_of(seat, model)
    request = build_request(seat, target, messages, schema, tools)
    request |= domain_filter(target.route, domains)
    try:
        gateway = await asyncio.wrap_future(load_gateway())
    except Exception as error:
        message = Masker(target).line(f"LiteLLM cannot be loaded: {error}")
        cure = "Install crossjudge again, and check any LITELLM_ variables."
        raise SeatError(Failure(code="not_ready", message=message, cure=cure)) from None

    exchange = Exchange()
    try:
        async with asyncio.timeout(seat.timeout):
            await asyncio.wrap_future(in_thread(lambda: gateway.send(target, request, exchange)))
    except TimeoutError:
        raise SeatError(timed_out(seat)) from None
    finally:
        exchange.abandoned.set_result(None)
    masker = Masker(target, exchange.credentials)
    if reply := read_reply(seat, target, exchange, masker):
        return reply
    raise SeatError(classify(seat, target, request, exchange, masker))


def preload(*, rehearsing: bool = False) -> None:
    """Imports LiteLLM now, so that the first call need not wait for it."""
    from crossjudge.providers.seats.litellm.worker import load_gateway

    # A failure is reported by the calls that it affects.
    if not load_gateway().exception() and rehearsing:
        from crossjudge.providers.seats.litellm.rehearsal import rehearse

        rehearse()
        load_gateway().result().network.prepare()


async def close() -> None:
    """Drops idle connections. Optional, and harmless while other calls are in flight."""
    import asyncio

    from crossjudge.providers.seats.litellm.worker import loaded_gateway

    if gateway := loaded_gateway():
        await asyncio.wrap_future(gateway.network.release())
