"""Getting a URL that a model chose, without letting it reach what is private.

There is no client here, only a transport, so there are no cookies, proxies or stored logins.
"""

import asyncio
import socket
from collections.abc import Sequence
from contextlib import aclosing, suppress
from dataclasses import dataclass

import httpx

from crossjudge.providers.evidence.addresses import PRIVATE, refusal
from crossjudge.providers.evidence.documents import LARGEST_DOCUMENT
from crossjudge.providers.evidence.web import HEADERS, certificates, read_body

MOST_REDIRECTS = 5
_CONNECT_SECONDS = 8
_ACCEPT = "text/html, text/markdown, text/plain, application/pdf, application/json, */*;q=0.5"


class RefusedError(Exception):
    def __init__(self, why: str, cure: str = "") -> None:
        super().__init__(why)
        self.why = why
        self.cure = cure


@dataclass(frozen=True)
class Download:
    url: str
    redirected: bool
    media_type: str
    charset: str | None
    body: bytes


async def download(address: str, allow_private: bool | Sequence[str]) -> Download:
    url = httpx.URL(address)
    for redirects in range(MOST_REDIRECTS + 1):
        ips = await _checked_ips(url, allow_private)
        # A pool would take two hosts at one address for the same, so each request has its own.
        async with (
            httpx.AsyncHTTPTransport(verify=certificates()) as transport,
            aclosing(await _get(transport, url, ips)) as response,
        ):
            if response.has_redirect_location:
                url = url.join(response.headers["location"])
                continue
            if response.status_code not in (200, 203):
                raise RefusedError(f"the server answered HTTP {response.status_code}")
            media_type = response.headers.get("content-type", "").partition(";")[0]
            return Download(
                url=str(url),
                redirected=redirects > 0,
                media_type=media_type.strip().lower(),
                charset=response.charset_encoding,
                body=await read_body(response, LARGEST_DOCUMENT),
            )
    raise RefusedError(f"it redirects more than {MOST_REDIRECTS} times")


async def _checked_ips(url: httpx.URL, allow_private: bool | Sequence[str]) -> list[str]:
    if url.scheme not in ("http", "https") or not url.host:
        raise RefusedError("only http and https URLs are fetched", "Give a whole web address.")
    if url.userinfo:
        raise RefusedError("a URL with a user name or password is not fetched")
    if url.port is not None and not 0 < url.port < 2**16:
        raise RefusedError("its port is not valid")
    try:
        found = await asyncio.get_running_loop().getaddrinfo(
            url.raw_host.decode(), None, type=socket.SOCK_STREAM
        )
    except OSError:
        raise RefusedError(f"the host {url.host} was not found") from None
    ips = list(dict.fromkeys(str(entry[4][0]) for entry in found))
    for ip in ips:
        if kind := refusal(ip, url.host, allow_private):
            cure = "If you trust it, list the host in allow_private." if kind == PRIVATE else ""
            raise RefusedError(f"{url.host} is {kind}", cure)
    # A broken IPv6 route is common, and shows only as a long wait.
    return sorted(ips, key=lambda ip: ":" in ip)


async def _get(
    transport: httpx.AsyncHTTPTransport, url: httpx.URL, ips: list[str]
) -> httpx.Response:
    """Connects by number, so that a second look-up cannot give another address."""

    def request(ip: str) -> httpx.Request:
        return httpx.Request(
            "GET",
            url.copy_with(host=ip),
            headers=HEADERS | {"host": url.netloc.decode(), "accept": _ACCEPT},
            extensions={
                "sni_hostname": url.raw_host.decode(),
                "timeout": {"connect": _CONNECT_SECONDS},
            },
        )

    for ip in ips[:-1]:
        with suppress(httpx.ConnectError, httpx.ConnectTimeout):
            return await transport.handle_async_request(request(ip))
    return await transport.handle_async_request(request(ips[-1]))
