"""Turning a finished exchange into a Reply."""

import json
import re
from decimal import Decimal

from crossjudge.providers.seats.litellm.catalog import known_model
from crossjudge.providers.seats.litellm.formats import Exchange, _ending, cited_urls, read_ending
from crossjudge.providers.seats.litellm.target import Target
from crossjudge.state.base import Json, dig
from crossjudge.state.calls import Reply, ToolCall
from crossjudge.state.seats import Seat
from crossjudge.text.secrets import Masker

# LiteLLM asks for a schema through this tool where a model has no other way.
_EMULATION_TOOL = "json_tool_call"
_CALL_EXTRAS = ("provider_specific_fields", "extra_content")
_LEADING_THOUGHTS = re.compile(r"\A(?:\s*<(think|thinking)>.*?(?:</\1>|\Z))+\s*", re.DOTALL)


def read_reply(seat: Seat, target: Target, exchange: Exchange, masker: Masker) -> Reply | None:
    """None if no reply came, so that the exchange is an error."""
    ending = read_ending(exchange.body) if exchange.status == 200 else None
    message = exchange.message
    if message is None:
        # LiteLLM raises on some cut, blocked or empty replies, which were paid for all the same.
        if ending is None or dig(exchange.body, "error"):
            return None
        if ending.stop == "complete" and not _only_reasoning(exchange.body):
            return None
        message = {}
    elif ending is None:
        if exchange.sent:
            return None
        ending = _ending(None, None, 0, 0)
    text, calls = _content(message, masker)
    carry = _carry(target, message, exchange.body) if calls else None
    return Reply(
        text=masker.values(text),
        tool_calls=calls,
        model=masker.values(ending.model)[:300] if ending.model else None,
        stop=ending.stop,
        native_stop=masker.line(ending.native_stop) if ending.native_stop else None,
        input_tokens=ending.input_tokens,
        output_tokens=ending.output_tokens,
        cost_usd=_cost(seat, target, ending, exchange.cost),
        carry=masker.values(carry) if carry else None,
        citations=tuple(map(masker.values, cited_urls(exchange.body))),
    )


def _only_reasoning(body: object) -> bool:
    items = dig(body, "output")
    return isinstance(items, list) and all(dig(item, "type") == "reasoning" for item in items)


def _content(message: Json, masker: Masker) -> tuple[str, tuple[ToolCall, ...]]:
    content = message.get("content")
    text = _LEADING_THOUGHTS.sub("", content) if isinstance(content, str) else ""
    calls: list[ToolCall] = []
    for number, call in enumerate(message.get("tool_calls") or ()):
        name = str(dig(call, "function", "name") or "")
        arguments = dig(call, "function", "arguments") or "{}"
        arguments = arguments if isinstance(arguments, str) else json.dumps(arguments)
        if name == _EMULATION_TOOL:
            text = arguments
            continue
        id = masker.values(str(dig(call, "id") or f"call_{number}"))
        calls.append(ToolCall(id=id, name=masker.values(name), arguments=masker.values(arguments)))
    return text, tuple(calls)


def _carry(target: Target, message: Json, body: object) -> str | None:
    fields = {name: message.get(name) for name in ("thinking_blocks", "reasoning_items")}
    if signatures := dig(message, "provider_specific_fields", "thought_signatures"):
        fields["provider_specific_fields"] = {"thought_signatures": signatures}
    # A chat endpoint gets back only the fields it sent, since strict ones refuse any other.
    for name in ("reasoning_content", "reasoning_details"):
        fields[name] = dig(body, "choices", 0, "message", name)
    if thinking := dig(body, "message", "thinking"):
        fields["reasoning_content"] = thinking
    fields = {name: value for name, value in fields.items() if value}
    calls = {}
    for call in message["tool_calls"]:
        if extras := {name: call[name] for name in _CALL_EXTRAS if call.get(name)}:
            calls[call["id"]] = extras
    if not fields and not calls:
        return None
    carry = {"route": target.route, "message": fields, "calls": calls}
    return json.dumps(carry, sort_keys=True, default=str)


def _cost(seat: Seat, target: Target, ending: Reply, estimate: float | None) -> Decimal | None:
    if ending.input_tokens is None or (ending.output_tokens is None and ending.stop == "complete"):
        return None
    counts = ending.input_tokens, ending.output_tokens or 0
    if seat.price:
        return seat.price.of(*counts)
    if target.route != "ollama" and estimate and 0 < estimate < 1_000_000:
        return Decimal(f"{estimate:.12g}")
    listed = known_model(target.model).price
    return listed.of(*counts) if listed else None
