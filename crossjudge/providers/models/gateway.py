"""Running LiteLLM. Importing this module imports it, which takes seconds."""

import asyncio
import copy
import json
import os
from typing import Any

import httpx
import litellm
import openai
from litellm.llms.custom_httpx.http_handler import AsyncHTTPHandler

from crossjudge.providers.models.exchange import Exchange
from crossjudge.providers.models.tap import Tap, open_pool
from crossjudge.providers.models.target import PLACEHOLDER_KEY, Target
from crossjudge.state.base import Json

litellm.suppress_debug_info = True
litellm.disable_hf_tokenizer_download = True

_PER_CALL = ("messages", "tools", "response_format", "api_key", "azure_ad_token")


class Gateway:
    """Lives on one event loop, as LiteLLM's own background work must."""

    def __init__(self) -> None:
        self._pool: httpx.AsyncClient | None = None
        self._in_flight = 0
        self._wants_sdk: set[str] = set()

    async def send(self, target: Target, request: Json, exchange: Exchange) -> None:
        """Fills in the exchange. Raises nothing but cancellation."""
        self._in_flight += 1
        tap = None
        try:
            self._pool = self._pool or open_pool()
            tap = Tap(self._pool, target, exchange)
            if target.route == "ollama":
                _list_ollama_model(request["model"])
            http = httpx.AsyncClient(transport=tap, trust_env=False, timeout=request["timeout"])
            response = await self._complete(request, http, exchange)
            exchange.message = response.choices[0].message.model_dump(warnings=False)
            exchange.cost = response._hidden_params.get("response_cost")
        except Exception as error:
            exchange.error = (tap and tap.fault) or error
        finally:
            self._in_flight -= 1

    async def release(self) -> None:
        if self._pool and not self._in_flight:
            pool, self._pool = self._pool, None
            await pool.aclose()

    async def _complete(self, request: Json, http: httpx.AsyncClient, exchange: Exchange) -> Any:
        """LiteLLM takes its own kind of client for some requests and OpenAI's for others.

        Which depends on the model, its tools and its parameters. The wrong kind fails before
        anything is sent, so the first request of each sort finds out.
        """
        events: list[Json] = []

        def observe(event: Json) -> None:
            events.append({key: event.get(key) for key in ("log_event_type", "original_response")})

        settings = {name: value for name, value in request.items() if name not in _PER_CALL}
        sort = json.dumps([settings, "tools" in request], sort_keys=True, default=str)
        if sort not in self._wants_sdk:
            handler = AsyncHTTPHandler(client=http, timeout=request["timeout"])
            try:
                response = await litellm.acompletion(
                    **copy.deepcopy(request), client=handler, logger_fn=observe
                )
            except Exception as error:
                started = any(event["log_event_type"] == "pre_api_call" for event in events)
                if exchange.sent or started or not _refused_client(error):
                    raise
                self._wants_sdk.add(sort)
            else:
                if not exchange.sent:
                    _recover_raw_reply(events, exchange)
                return response
        client = await asyncio.to_thread(_sdk_client, request, http)
        return await litellm.acompletion(**request, client=client)


def _refused_client(error: Exception) -> bool:
    return any(sign in str(error) for sign in ("'AsyncHTTPHandler' object", "not an instance of"))


def _recover_raw_reply(events: list[Json], exchange: Exchange) -> None:
    """For the rare provider that uses a client of its own."""
    for event in events:
        if isinstance(event["original_response"], str):
            exchange.status, exchange.text = 200, event["original_response"]


def _list_ollama_model(model: str) -> None:
    """LiteLLM asks about an unlisted model with a blocking request, at times to localhost."""
    listing = {"litellm_provider": "ollama_chat", "mode": "chat"}
    litellm.model_cost.setdefault(model, listing)


def _sdk_client(request: Json, http: httpx.AsyncClient) -> openai.AsyncOpenAI:
    _, provider, found_key, base = litellm.get_llm_provider(
        request["model"], api_base=request.get("api_base"), api_key=request.get("api_key")
    )
    key = request.get("api_key") or found_key
    shared: Json = {"http_client": http, "max_retries": 0}
    if provider == "azure":
        return _azure_client(request, shared)
    if provider == "openai":
        base = base or os.getenv("OPENAI_BASE_URL") or os.getenv("OPENAI_API_BASE")
        base = base or "https://api.openai.com/v1"
    if not base:
        raise ValueError(f"No endpoint is known for {provider}; the seat needs an api_base.")
    return openai.AsyncOpenAI(api_key=key or PLACEHOLDER_KEY, base_url=base, **shared)


def _azure_client(request: Json, shared: Json) -> openai.AsyncOpenAI:
    url = httpx.URL(request.get("api_base") or os.environ["AZURE_API_BASE"])
    base = str(url.copy_with(query=None)).rstrip("/")
    key, token = request.get("api_key"), request.get("azure_ad_token")
    version = (
        request.get("api_version")
        or url.params.get("api-version")
        or os.getenv("AZURE_API_VERSION")
        or litellm.AZURE_DEFAULT_API_VERSION
    )
    root, _, path = base.partition("/openai/")
    root = root.removesuffix("/openai")
    if path == "v1" or version in ("v1", "latest", "preview"):
        return openai.AsyncOpenAI(api_key=key or token, base_url=f"{root}/openai/v1/", **shared)
    if path.startswith("deployments/"):
        shared["base_url"] = base.removesuffix("/chat/completions")
    else:
        shared["azure_endpoint"] = root
    return openai.AsyncAzureOpenAI(api_key=key, azure_ad_token=token, api_version=version, **shared)
