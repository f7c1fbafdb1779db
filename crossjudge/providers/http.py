"""What requests to any server share. Importing this loads no HTTP library."""

from __future__ import annotations

import os
import re
import zlib
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

if TYPE_CHECKING:
    import ssl

    import httpx

HEADERS = {"user-agent": "crossjudge", "accept-encoding": "gzip"}
_HOST_NAME = re.compile(r"[a-z0-9][a-z0-9-]*(?:\.[a-z0-9-]+)+")
_LONGEST_HOST_NAME = 253
LOOPBACK = ("localhost", "127.0.0.1", "::1")


class BodyError(Exception):
    """Says what is wrong with a response's body."""


def certificates() -> ssl.SSLContext:
    return _certificates(os.getenv("SSL_CERT_FILE"), os.getenv("SSL_CERT_DIR"))


@cache
def _certificates(*_chosen_by: str | None) -> ssl.SSLContext:
    """Loading them takes longer than many a request."""
    import httpx

    return httpx.create_ssl_context()


async def read_body(response: httpx.Response, limit: int) -> bytes:
    """The limit holds before and after decompression. httpx would expand a chunk without one."""
    body = bytearray()
    async for chunk in response.aiter_raw():
        body += chunk
        _check_size(body, limit)
    encoding = response.headers.get("content-encoding", "").strip().lower()
    if encoding in ("", "identity") or not body:
        return bytes(body)
    if encoding not in ("gzip", "x-gzip", "deflate"):
        raise BodyError(f"it is compressed as {encoding}, which was not asked for")
    return _expand(bytes(body), limit)


def _expand(packed: bytes, limit: int) -> bytes:
    expander = zlib.decompressobj(zlib.MAX_WBITS | 32)
    try:
        body = expander.decompress(packed, limit + 1)
    except zlib.error:
        raise BodyError("its compressed data is damaged") from None
    _check_size(body, limit)
    if not expander.eof or expander.unused_data.strip(b"\0\r\n"):
        raise BodyError("its compressed data is cut short or damaged")
    return body


def _check_size(body: bytes | bytearray, limit: int) -> None:
    if len(body) > limit:
        raise BodyError(f"it is larger than {limit / 10**6:g} MB")


def reason_for(error: Exception) -> str:
    return str(error).rstrip(".") or type(error).__name__


def host_names(domains: Sequence[str]) -> list[str]:
    """A model may write a URL or `site:` for a domain. What names no host is left out."""
    names = []
    for domain in domains:
        bare = re.sub(r"^(?:site:)?(?:\w+://)?(?:\*?\.)?", "", domain.strip().lower())
        with suppress(ValueError):
            name = (urlsplit(f"//{bare}").hostname or "").rstrip(".").encode("idna").decode()
            if len(name) <= _LONGEST_HOST_NAME and _HOST_NAME.fullmatch(name):
                names.append(name)
    return list(dict.fromkeys(names))
