"""The connection pools, on a loop of their own so that a request can be dropped at any moment."""

import asyncio
import ssl
import threading
from concurrent.futures import Future

import httpx

from crossjudge.providers.seats.litellm.ollama import LOOPBACK

_LARGEST_BODY = 32 * 1024 * 1024
# A pool scans all its connections at each request, so hundreds of calls need several pools.
_POOL_SIZE = 16


class Network:
    """Safe to use from any thread. Honours proxy variables, and follows no redirect."""

    def __init__(self) -> None:
        self._in_flight: dict[httpx.AsyncClient, int] = {}
        self._certificates: ssl.SSLContext | None = None
        self._loop = asyncio.new_event_loop()
        # A fault reaches its caller through the future; a dropped request has no one to tell.
        self._loop.set_exception_handler(lambda loop, context: None)
        threading.Thread(target=self._loop.run_forever, name="crossjudge-http", daemon=True).start()

    def fetch(self, request: httpx.Request) -> Future[tuple[httpx.Response, bytes]]:
        return asyncio.run_coroutine_threadsafe(self._fetch(request), self._loop)

    def prepare(self) -> None:
        """Loads the certificates now, so that the first request need not."""
        self._loop.call_soon_threadsafe(self._pool_with_room)

    def release(self) -> Future[None]:
        """Closes the pools unless one is in use. The next request opens another."""
        return asyncio.run_coroutine_threadsafe(self._release(), self._loop)

    async def _fetch(self, request: httpx.Request) -> tuple[httpx.Response, bytes]:
        pool = self._pool_with_room()
        self._in_flight[pool] += 1
        try:
            response = await pool.send(request, stream=True)
            try:
                return response, await _read(response)
            finally:
                await response.aclose()
        finally:
            self._in_flight[pool] -= 1

    async def _release(self) -> None:
        if not any(self._in_flight.values()):
            pools, self._in_flight, self._certificates = self._in_flight, {}, None
            for pool in pools:
                await pool.aclose()

    def _pool_with_room(self) -> httpx.AsyncClient:
        for pool, in_flight in self._in_flight.items():
            if in_flight < _POOL_SIZE:
                return pool
        self._certificates = self._certificates or httpx.create_ssl_context()
        self._in_flight[pool := _open_pool(self._certificates)] = 0
        return pool


def _open_pool(certificates: ssl.SSLContext) -> httpx.AsyncClient:
    hosts = (f"[{host}]" if ":" in host else host for host in LOOPBACK)
    return httpx.AsyncClient(
        verify=certificates,
        limits=httpx.Limits(max_connections=None, max_keepalive_connections=2 * _POOL_SIZE),
        # A proxy cannot reach this machine's loopback.
        mounts={f"all://{host}": None for host in hosts},
    )


async def _read(response: httpx.Response) -> bytes:
    content = bytearray()
    async for chunk in response.aiter_bytes():
        content += chunk
        if len(content) > _LARGEST_BODY:
            raise httpx.ReadError("The response is too large to be a reply.")
    return bytes(content)
