"""A loopback server that imitates SearXNG, Tavily and Brave, and serves pages."""

import contextlib
import html
import json
import ssl
import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler
from urllib.parse import parse_qsl, urlsplit

from tests.support.models import _Server

PROVIDERS = ("searxng", "tavily", "brave")
_ENDPOINTS = {
    ("GET", "/searxng/search"): "searxng",
    ("POST", "/tavily/search"): "tavily",
    ("GET", "/brave/res/v1/web/search"): "brave",
}


@dataclass(frozen=True)
class Response:
    """Any response at all, for a page or as a fault. A dict or list is sent as JSON."""

    body: bytes | str | dict | list = b""
    status: int = 200
    headers: dict[str, str] = field(default_factory=dict)
    hang: bool = False
    disconnect: bool = False


@dataclass(frozen=True)
class Visit:
    provider: str | None  # None for a page
    path: str
    headers: dict[str, str]  # names in lower case
    params: dict  # from the URL, or Tavily's body

    @property
    def query(self) -> str:
        return self.params.get("q") or self.params.get("query") or ""


def _tavily_error(status: int, message: str, **headers: str) -> Response:
    return Response({"detail": {"error": message}}, status, headers)


def _brave_error(status: int, code: str, detail: str, headers: dict | None = None) -> Response:
    error = {"id": "1", "status": status, "code": code, "detail": detail}
    return Response({"type": "ErrorResponse", "error": error}, status, headers or {})


def _searxng_reply(query: str, results: list[dict], unresponsive: list) -> Response:
    extras = {name: [] for name in ("answers", "corrections", "infoboxes", "suggestions")}
    body = {"query": query, "results": results, "unresponsive_engines": unresponsive}
    return Response(body | extras)


_RETRY_NOW = {"retry-after": "0"}
_FAULTS = {
    "outage": {
        "searxng": _searxng_reply("", [], [["brave", "timeout"], ["duckduckgo", "CAPTCHA"]]),
        "tavily": _tavily_error(500, "Internal Server Error"),
        "brave": _brave_error(500, "INTERNAL", "Internal server error."),
    },
    # SearXNG has no keys. This is its answer while the JSON format is off.
    "refused": {
        "searxng": Response("<title>403 Forbidden</title>", 403, {"content-type": "text/html"}),
        "tavily": _tavily_error(401, "Unauthorized: missing or invalid API key."),
        "brave": _brave_error(422, "SUBSCRIPTION_TOKEN_INVALID", "The token is invalid."),
    },
    "rate_limit": {
        "searxng": Response("Too Many Requests", 429),
        "tavily": _tavily_error(429, "Blocked due to excessive requests.", **_RETRY_NOW),
        "brave": _brave_error(
            429, "RATE_LIMITED", "Rate limit exceeded.", {"x-ratelimit-reset": "0, 1419704"}
        ),
    },
    "quota": {
        "searxng": Response("Too Many Requests", 429),
        "tavily": _tavily_error(432, "This request exceeds your plan's set usage limit."),
        "brave": _brave_error(429, "QUOTA_LIMITED", "Quota limit exceeded."),
    },
    "pay_as_you_go": {"tavily": _tavily_error(433, "Exceeds the pay-as-you-go limit.")},
    "not_json": dict.fromkeys(PROVIDERS, Response("<p>Sign in to use this network</p>")),
    "hang": dict.fromkeys(PROVIDERS, Response(hang=True)),
    "disconnect": dict.fromkeys(PROVIDERS, Response(disconnect=True)),
}


class SearchServer:
    """Any attribute may be reassigned at any time. Functions run on the request's own thread.

    results  a list, or a function of the query. Each item is a URL or a path on this server, a
             tuple (url, title, snippet), or a dict with those keys.
    pages    by path: (content_type, body), or a Response.
    fault    for searches: "outage", "refused", "rate_limit", "quota", "pay_as_you_go",
             "not_json", "hang", "disconnect" or a Response. A list is used up, one a request.
    key      if set, Tavily and Brave refuse any other.
    tls      if set, the server speaks HTTPS.
    """

    def __init__(self, results: list | Callable[[str], list] | None = None) -> None:
        self.results = results or []
        self.pages: dict[str, tuple[str, str | bytes] | Response] = {}
        self.fault: str | Response | list | None = None
        self.key: str | None = None
        self.tls: ssl.SSLContext | None = None
        self.visits: list[Visit] = []
        self._lock = threading.Lock()
        self._stopping = threading.Event()
        self._mistakes: list[Exception] = []

    def __enter__(self) -> "SearchServer":
        self._http = _Server(("127.0.0.1", 0), _Handler)
        self._http.owner = self
        self.url = f"http://127.0.0.1:{self._http.server_address[1]}"
        threading.Thread(target=self._http.serve_forever, daemon=True).start()
        return self

    def __exit__(self, *_) -> None:
        self._stopping.set()
        self._http.stop()
        if self._mistakes:
            raise self._mistakes[0]

    def settings(self, provider: str = "searxng", **overrides) -> dict:
        """A `[claim.search]` table that reaches this server. It needs no key."""
        return {"provider": provider, "api_base": f"{self.url}/{provider}"} | overrides

    @property
    def queries(self) -> list[str]:
        """As they were sent, so with any `site:` words."""
        return [visit.query for visit in self.visits if visit.provider]

    @property
    def fetched(self) -> list[str]:
        return [visit.path for visit in self.visits if not visit.provider]

    def _respond(self, visit: Visit) -> Response:
        self.visits.append(visit)
        try:
            return self._search(visit) if visit.provider else self._page(visit.path)
        except Exception as mistake:
            # A mistake in a test must not pass for a service's fault.
            self._mistakes.append(mistake)
            return Response(repr(mistake), 400)

    def _page(self, path: str) -> Response:
        page = self.pages.get(path, Response("Not found", 404))
        if isinstance(page, Response):
            return page
        return Response(page[1], headers={"content-type": page[0]})

    def _search(self, visit: Visit) -> Response:
        with self._lock:
            fault = self.fault
            if isinstance(fault, list):
                fault = fault.pop(0) if fault else None
        sent = {
            "tavily": visit.headers.get("authorization", "").removeprefix("Bearer "),
            "brave": visit.headers.get("x-subscription-token"),
        }
        if self.key and sent.get(visit.provider, self.key) != self.key:
            fault = "refused"
        if fault:
            return fault if isinstance(fault, Response) else _FAULTS[fault][visit.provider]
        results = self.results(visit.query) if callable(self.results) else self.results
        return _SERVICES[visit.provider](visit, [self._result(each) for each in results])

    def _result(self, result: str | tuple | dict) -> dict:
        if not isinstance(result, dict):
            values = [result] if isinstance(result, str) else result
            result = dict(zip(("url", "title", "snippet"), values, strict=False))
        url = self.url + result["url"] if result["url"].startswith("/") else result["url"]
        return {"title": "A page", "snippet": ""} | result | {"url": url}


def _searxng(visit: Visit, results: list[dict]) -> Response:
    if visit.params.get("format") != "json":
        return Response("<html>Results</html>", headers={"content-type": "text/html"})
    if not visit.query:
        return Response({"error": "No query"}, 400)
    found = [
        {"url": r["url"], "title": r["title"], "content": r["snippet"], "engines": ["duckduckgo"]}
        for r in results
    ]
    return _searxng_reply(visit.query, found, [])


def _tavily(visit: Visit, results: list[dict]) -> Response:
    most = visit.params.get("max_results", 5)
    if len(visit.query) > 400:
        return _tavily_error(400, "Query is too long. Max query length is 400 characters.")
    if not visit.query or not 0 <= most <= 20:
        return _tavily_error(400, "Invalid request parameters.")
    found = [
        {"url": r["url"], "title": r["title"], "content": r["snippet"], "score": 0.5}
        for r in results[:most]
    ]
    return Response({"query": visit.query, "results": found, "images": [], "response_time": 0.1})


def _brave(visit: Visit, results: list[dict]) -> Response:
    most = int(visit.params.get("count", 20))
    if not 0 < len(visit.query) <= 400 or len(visit.query.split()) > 50 or not 0 < most <= 20:
        return _brave_error(422, "VALIDATION", "Unable to validate request parameter(s).")
    found = [
        {
            "url": r["url"],
            "title": html.escape(r["title"]),
            "description": html.escape(r["snippet"]),
        }
        for r in results[:most]
    ]
    # With no results there is no `web` at all.
    web = {"web": {"type": "search", "results": found}} if found else {}
    return Response({"type": "search", "query": {"original": visit.query}} | web)


_SERVICES = {"searxng": _searxng, "tavily": _tavily, "brave": _brave}


class _Handler(BaseHTTPRequestHandler):
    disable_nagle_algorithm = True

    def log_message(self, *_) -> None:
        pass

    def handle(self) -> None:
        with contextlib.suppress(OSError):
            if tls := self.server.owner.tls:
                self.finish()
                self.request = tls.wrap_socket(self.request, server_side=True)
                self.setup()
            with self.request:
                super().handle()

    def do_GET(self) -> None:
        url = urlsplit(self.path)
        data = self.rfile.read(int(self.headers.get("content-length", 0)))
        visit = Visit(
            provider=_ENDPOINTS.get((self.command, url.path)),
            path=url.path,
            headers={name.lower(): value for name, value in self.headers.items()},
            params=json.loads(data) if data else dict(parse_qsl(url.query)),
        )
        response = self.server.owner._respond(visit)
        if response.hang:
            self.server.owner._stopping.wait()
        elif not response.disconnect:
            self._send(response)

    do_POST = do_GET

    def _send(self, response: Response) -> None:
        body, headers = response.body, {}
        if isinstance(body, dict | list):
            body, headers = json.dumps(body), {"content-type": "application/json"}
        body = body.encode() if isinstance(body, str) else body
        self.send_response(response.status)
        for name, value in (headers | {"content-length": len(body)} | response.headers).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)
