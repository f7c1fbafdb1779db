"""Ollama cuts a prompt to fit a small default context unless it is told otherwise."""

import os
import re
from contextlib import suppress
from typing import Any
from urllib.parse import urlsplit

from crossjudge.providers.http import LOOPBACK
from crossjudge.providers.seats.litellm.catalog import name_of
from crossjudge.providers.seats.litellm.target import Target, target_of
from crossjudge.state.base import Json
from crossjudge.state.seats import SeatSettings
from crossjudge.text.splitting import most_tokens

_SMALLEST_CONTEXT = 8192
# Small vocabularies spend a token on each digit and sign, and on each byte outside ASCII.
_SMALL_TOKEN = re.compile(rb" ?(?:[A-Z]?[a-z]{1,3}|[A-Z]{1,2})| {1,8}|.", re.DOTALL)
_PROBE_SECONDS = 3.0


def endpoint(target: Target) -> str:
    base = target.api_base or os.getenv("OLLAMA_API_BASE") or _from_host(os.getenv("OLLAMA_HOST"))
    return re.sub(r"(/v1|/api(/chat)?)?/*$", "", base)


def context_for(prompt: str, reply_tokens: int, limit: int) -> int:
    """Doubles in size, because Ollama reloads the model whenever the context changes."""
    # Ollama refuses a prompt that is longer than we said, though the model could take it.
    needed = max(most_tokens(prompt), _SMALL_TOKEN.subn(b"", prompt.encode())[1]) + reply_tokens
    size = _SMALLEST_CONTEXT
    while size < needed:
        size *= 2
    return min(size, limit)


def probe_context(seat: SeatSettings) -> int | None:
    """The context length that an Ollama seat's server reports for its model."""
    if seat.model is None or (target := target_of(seat, seat.model)).route != "ollama":
        return None
    with suppress(KeyError, TypeError):
        info = _ask(target, "/api/show", {"model": name_of(seat.model)})["model_info"]
        length = info[f"{info['general.architecture']}.context_length"]
        if type(length) is int and 0 < length <= 1_000_000_000:
            return length
    return None


def installed_models() -> list[str]:
    """The models of the Ollama server that the environment names, or of the local one."""
    with suppress(KeyError, TypeError):
        listing = _ask(target_of(SeatSettings(), "ollama/any"), "/api/tags")["models"]
        return [str(model["name"]) for model in listing]
    return []


def _ask(target: Target, path: str, body: Json | None = None) -> Any:
    """None if the server does not answer with JSON."""
    import httpx

    try:
        base = endpoint(target)
        return httpx.request(
            "POST" if body else "GET",
            base + path,
            json=body,
            headers={"authorization": f"Bearer {target.key}"} if target.key else {},
            timeout=_PROBE_SECONDS,
            trust_env=urlsplit(base).hostname not in LOOPBACK,
        ).json()
    except (httpx.HTTPError, httpx.InvalidURL, ImportError, OSError, ValueError):
        return None


def _from_host(value: str | None) -> str:
    """OLLAMA_HOST is also the server's bind address, so its scheme and port are optional."""
    host = (value or "").strip().rstrip("/")
    if "://" not in host:
        address, slash, path = host.partition("/")
        if not re.search(r"(^|[^:]):\d+$", address):
            address = f"[{address}]:11434" if address == "::" else f"{address}:11434"
        host = f"http://{address}{slash}{path}"
    return re.sub(r"://(0\.0\.0\.0|\[::\]|)(?=:|$)", "://127.0.0.1", host)
