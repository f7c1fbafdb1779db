"""Building the arguments of one LiteLLM call."""

from __future__ import annotations

import copy
import json
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from crossjudge.providers.http import host_names
from crossjudge.providers.seats.backend import SeatRequest
from crossjudge.providers.seats.litellm import ollama
from crossjudge.providers.seats.litellm.catalog import name_of
from crossjudge.providers.seats.litellm.target import (
    BEARER_VARIABLES,
    INSTANCE_ROLE,
    PLACEHOLDER_KEY,
    Target,
)
from crossjudge.state.base import Json
from crossjudge.state.seats import Seat
from crossjudge.text.encoding import well_formed

if TYPE_CHECKING:
    from langchain_core.messages import BaseMessage

_ROLES = {"system": "system", "human": "user", "ai": "assistant", "tool": "tool"}
_CLAUDE_ROUTES = ("anthropic", "bedrock", "vertex_ai", "azure_ai")
# Bedrock refuses a cache mark for these.
_UNCACHED_CLAUDE = (
    "claude-v2",
    "instant",
    "claude-3-haiku",
    "claude-3-opus",
    "3-sonnet",
    "3-5-son",
)

_MOST_DOMAINS = 20


def build_request(seat: Seat, target: Target, asked: SeatRequest) -> Json:
    # LiteLLM edits its arguments in place, so it gets copies.
    request: Json = copy.deepcopy(target.params)
    request.pop(INSTANCE_ROLE, None)
    request |= {
        "model": target.model,
        "messages": _conversation(asked.messages, target),
        "max_tokens": seat.max_tokens,
        "timeout": seat.timeout,
        "max_retries": 0,
        "num_retries": 0,
        "caching": False,
    }
    answer = asked.answer
    if asked.tools:
        # The answer is one more tool: some providers take no schema beside them.
        tools = (*asked.tools, answer)
        request["tools"] = [{"type": "function", "function": tool.model_dump()} for tool in tools]
    elif asked.by_schema:
        named = {"name": answer.name, "strict": True, "schema": copy.deepcopy(answer.parameters)}
        request["response_format"] = {"type": "json_schema", "json_schema": named}
    if target.api_base:
        request["api_base"] = target.api_base
    request |= _credentials(target)
    if target.route == "ollama":
        request |= _ollama_settings(seat, target, request)
    if target.route == "perplexity" and (domains := host_names(asked.domains)):
        request["search_domain_filter"] = domains[:_MOST_DOMAINS]
    return request


def _credentials(target: Target) -> Json:
    if target.route == "vertex_ai":
        source = target.key or target.params.get("vertex_credentials")
        if source and not source.lstrip().startswith("{"):
            source = str(Path(source).expanduser())
        return {"vertex_credentials": source} if source else {}
    if target.signs_with_named_profile:
        return {"api_key": ""}  # Keeps an ambient bearer token from outranking the profile.
    if target.key_variable in BEARER_VARIABLES:
        if target.key_variable == "AZURE_AD_TOKEN" and target.route == "azure":
            return {"azure_ad_token": target.key}
        if not target.key_is_named:
            return {}
    if target.key:
        return {"api_key": target.key}
    return {"api_key": PLACEHOLDER_KEY} if target.api_base else {}


def _ollama_settings(seat: Seat, target: Target, request: Json) -> Json:
    prompt = json.dumps([request["messages"], request.get("tools")], ensure_ascii=False)
    return {
        # LiteLLM's `ollama/` route uses /api/generate, which has no turns and no tools.
        "model": f"ollama_chat/{name_of(target.model)}",
        "api_base": ollama.endpoint(target),
        "num_ctx": ollama.context_for(prompt, seat.max_tokens, seat.context_tokens),
        "extra_body": request.get("extra_body", {}) | {"truncate": False, "shift": False},
    }


def _conversation(messages: Sequence[BaseMessage], target: Target) -> list[Json]:
    conversation = []
    # Only the first mark is of use, and Anthropic allows no more than four.
    mark = _needs_cache_mark(target)
    for message in messages:
        blocks = _blocks(message)
        turn: Json = {"role": _ROLES[message.type], "content": "".join(blocks)}
        if message.type == "human" and mark and blocks:
            turn["content"] = [{"type": "text", "text": block} for block in blocks]
            turn["content"][0]["cache_control"] = {"type": "ephemeral"}
            mark = False
        elif message.type == "tool":
            turn["tool_call_id"] = getattr(message, "tool_call_id", "")
        elif message.type == "ai":
            turn |= _own_turn(message, target)
            if not blocks and "tool_calls" not in turn:
                continue  # Several providers refuse an empty turn.
        conversation.append(turn)
    return conversation


def _blocks(message: BaseMessage) -> list[str]:
    content = [message.content] if isinstance(message.content, str) else message.content
    texts = (block if isinstance(block, str) else block["text"] for block in content)
    return [well_formed(text) for text in texts if text]


def _needs_cache_mark(target: Target) -> bool:
    name = target.model.lower()
    if target.route == "bedrock":
        return "claude" in name and not any(old in name for old in _UNCACHED_CLAUDE)
    return "claude" in name and target.route in (*_CLAUDE_ROUTES, "openrouter")


def _own_turn(message: BaseMessage, target: Target) -> Json:
    """What the model said before, with whatever its provider wants handed back."""
    carry = json.loads(message.additional_kwargs.get("carry") or "{}")
    fields: Json = carry.get("message", {})
    extras: Json = carry.get("calls", {})
    if carry.get("route") != target.route:
        # Only Claude's signed thinking means the same on another route.
        portable = target.route in _CLAUDE_ROUTES and "claude" in target.model.lower()
        fields = {k: v for k, v in fields.items() if portable and k == "thinking_blocks"}
        extras = {}
    calls = [
        {
            "id": call["id"],
            "type": "function",
            "function": {"name": call["name"], "arguments": json.dumps(call["args"])},
            **extras.get(call["id"], {}),
        }
        for call in getattr(message, "tool_calls", ())
    ]
    if calls and not _blocks(message):
        fields["content"] = None
    return fields | ({"tool_calls": calls} if calls else {})
