"""Running LiteLLM. Importing this module imports it, which takes seconds."""

import copy
import json
import os
from typing import Any

import httpx
import litellm
import openai
from litellm.llms.custom_httpx.http_handler import HTTPHandler

from crossjudge.providers.seats.litellm.exchange import Exchange
from crossjudge.providers.seats.litellm.network import Network
from crossjudge.providers.seats.litellm.tap import Tap
from crossjudge.providers.seats.litellm.target import PLACEHOLDER_KEY, Target
from crossjudge.state.base import Json

litellm.suppress_debug_info = True
litellm.disable_hf_tokenizer_download = True

_PER_CALL = ("messages", "tools", "response_format", "api_key", "azure_ad_token")


class Gateway:
    def __init__(self) -> None:
        self.network = Network()
        self._wants_sdk: set[str] = set()

    def send(self, target: Target, request: Json, exchange: Exchange) -> None:
        """Blocks until it has filled in the exchange."""
        tap = Tap(self.network, target, exchange)
        http = httpx.Client(transport=tap, trust_env=False, timeout=request["timeout"])
        if target.route == "ollama":
            _list_ollama_model(request["model"])
        try:
            response = self._complete(request, http, exchange)
            exchange.message = _one_message(response.choices)
            exchange.cost = response._hidden_params.get("response_cost")
        except Exception as error:
            exchange.error = tap.fault or error

    def _complete(self, request: Json, http: httpx.Client, exchange: Exchange) -> Any:
        """LiteLLM takes its own kind of client for some requests and OpenAI's for others.

        Which depends on the model, its tools and its parameters. The wrong kind fails before
        anything is sent, so the first request of each sort finds out.
        """
        logged: list[object] = []

        def observe(event: Json) -> None:
            logged.append(event.get("original_response"))

        settings = {name: value for name, value in request.items() if name not in _PER_CALL}
        sort = json.dumps([settings, "tools" in request], sort_keys=True, default=str)
        if sort not in self._wants_sdk:
            handler = HTTPHandler(client=http, timeout=request["timeout"])
            try:
                response = litellm.completion(
                    **copy.deepcopy(request), client=handler, logger_fn=observe
                )
            except Exception as error:
                if exchange.sent or not _refused_client(error):
                    raise
                self._wants_sdk.add(sort)
            else:
                if not exchange.sent:
                    _recover_raw_reply(logged, exchange)
                return response
        client = _sdk_client(request, http)
        return litellm.completion(**request, client=client)


def _one_message(choices: list[Any]) -> Json:
    """LiteLLM may spread one Responses reply over several choices."""
    merged: Json = {}
    for choice in choices:
        for name, value in choice.message.model_dump(warnings=False).items():
            if merged.get(name) and isinstance(value, str | list):
                merged[name] += value
            elif value:
                merged[name] = value
    return merged


def _refused_client(error: Exception) -> bool:
    return any(sign in str(error) for sign in ("'HTTPHandler' object", "not an instance of"))


def _recover_raw_reply(logged: list[object], exchange: Exchange) -> None:
    """For the rare provider that uses a client of its own."""
    for raw in logged:
        if isinstance(raw, str):
            exchange.status, exchange.text = 200, raw


def _list_ollama_model(model: str) -> None:
    """LiteLLM asks about an unlisted model with a blocking request, at times to localhost."""
    listing = {"litellm_provider": "ollama_chat", "mode": "chat"}
    litellm.model_cost.setdefault(model, listing)


def _sdk_client(request: Json, http: httpx.Client) -> openai.OpenAI:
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
    return openai.OpenAI(api_key=key or PLACEHOLDER_KEY, base_url=base, **shared)


def _azure_client(request: Json, shared: Json) -> openai.OpenAI:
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
        return openai.OpenAI(api_key=key or token, base_url=f"{root}/openai/v1/", **shared)
    if path.startswith("deployments/"):
        shared["base_url"] = base.removesuffix("/chat/completions")
    else:
        shared["azure_endpoint"] = root
    return openai.AzureOpenAI(api_key=key, azure_ad_token=token, api_version=version, **shared)
