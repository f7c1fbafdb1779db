"""Calls that reach nothing. LiteLLM loads over a second's worth of modules during its first."""

from contextlib import suppress
from functools import cache
from typing import Any

import httpx
import litellm
import openai
from litellm.llms.custom_httpx.http_handler import HTTPHandler

# No transport but the one below accepts this scheme.
_NOWHERE = "rehearsal://nowhere"
_MESSAGE = {"role": "assistant", "content": "."}
_REPLY = {
    "choices": [{"index": 0, "finish_reason": "stop", "message": _MESSAGE}],
    "content": [{"type": "text", "text": "."}],
    "stop_reason": "end_turn",
    "model": "rehearsal",
    "usage": {"input_tokens": 1, "output_tokens": 1, "prompt_tokens": 1, "completion_tokens": 1},
}


@cache
def rehearse() -> None:
    transport = httpx.MockTransport(lambda _: httpx.Response(200, json=_REPLY))
    http: Any = httpx.Client(transport=transport, trust_env=False)
    clients = {
        "openai/gpt-4o": openai.OpenAI(api_key="none", base_url=_NOWHERE, http_client=http),
        "anthropic/claude-sonnet-4-5": HTTPHandler(client=http),
    }
    for model, client in clients.items():
        # A failure only leaves the loading to the first real call.
        with suppress(Exception):
            messages = [{"role": "user", "content": "."}]
            litellm.completion(model, messages, api_base=_NOWHERE, api_key="none", client=client)
