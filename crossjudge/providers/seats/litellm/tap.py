"""The HTTP transport under LiteLLM: it lets one request out and keeps the provider's own reply."""

import re

import httpx

from crossjudge.providers.seats.litellm.exchange import Exchange
from crossjudge.providers.seats.litellm.formats import with_usage
from crossjudge.providers.seats.litellm.network import Network
from crossjudge.providers.seats.litellm.params import CREDENTIAL_HEADER
from crossjudge.providers.seats.litellm.target import PLACEHOLDER_KEY, Target

_ACCOUNT_HEADERS = ("openai-organization", "openai-project")
_FRAMING_HEADERS = ("content-encoding", "content-length", "transfer-encoding")


class Tap(httpx.BaseTransport):
    def __init__(self, network: Network, target: Target, exchange: Exchange) -> None:
        self._network = network
        self._target = target
        self._exchange = exchange
        self.fault: Exception | None = None

    def handle_request(self, request: httpx.Request) -> httpx.Response:
        exchange = self._exchange
        # Whatever it is told, LiteLLM sends some refused requests again in another form.
        if exchange.sent or exchange.abandoned.done():
            raise RuntimeError("A call is one request.")
        exchange.sent = True
        exchange.host = request.url.netloc.decode()
        self._screen_credentials(request)
        request.read()
        fetch = self._network.fetch(request)
        exchange.abandoned.add_done_callback(lambda _: fetch.cancel())
        try:
            response, content = fetch.result()
        except Exception as fault:
            self.fault = fault
            raise
        exchange.status = response.status_code
        exchange.headers = dict(response.headers)
        exchange.text = content.decode("utf-8-sig", errors="replace")
        headers = [(k, v) for k, v in response.headers.items() if k not in _FRAMING_HEADERS]
        return httpx.Response(
            response.status_code,
            headers=httpx.Headers(headers, encoding="utf-8"),
            content=(with_usage(exchange.body) or exchange.text).encode(),
        )

    def _screen_credentials(self, request: httpx.Request) -> None:
        """The SDKs add headers from the environment that a custom endpoint must not see."""
        for name, value in list(request.headers.items()):
            secret = CREDENTIAL_HEADER.search(name)
            if (secret or name in _ACCOUNT_HEADERS) and not self._may_send(name, value, request):
                del request.headers[name]
            elif secret:
                self._exchange.credentials.append(re.sub(r"^(Bearer|Basic) ", "", value))

    def _may_send(self, name: str, value: str, request: httpx.Request) -> bool:
        target = self._target
        # These two derive their headers from credentials that the seat has named.
        if not target.api_base or target.route == "vertex_ai" or target.signs_with_named_profile:
            return True
        configured = {
            str(header).lower()
            for table in ("headers", "extra_headers")
            for header in target.params.get(table, ())
        }
        return (
            (target.key or PLACEHOLDER_KEY) in value
            or name in configured
            or value == target.params.get("organization")
            or (value.startswith("Basic ") and bool(request.url.userinfo))
        )
