"""The connection pool, on a loop of its own so that a request can be dropped at any moment."""

import asyncio
import threading
from concurrent.futures import Future

import httpx

from crossjudge.providers.models.ollama import LOOPBACK

_LARGEST_BODY = 32 * 1024 * 1024


class Network:
    """Safe to use from any thread. Honours proxy variables, and follows no redirect."""

    def __init__(self) -> None:
        self._pool: httpx.AsyncClient | None = None
        self._in_flight = 0
        self._loop = asyncio.new_event_loop()
        # A fault reaches its caller through the future; a dropped request has no one to tell.
        self._loop.set_exception_handler(lambda loop, context: None)
        threading.Thread(target=self._loop.run_forever, name="crossjudge-http", daemon=True).start()

    def fetch(self, request: httpx.Request) -> Future[tuple[httpx.Response, bytes]]:
        return asyncio.run_coroutine_threadsafe(self._fetch(request), self._loop)

    def prepare(self) -> None:
        """Loads the certificates now, so that the first request need not."""
        self._pool = self._pool or _open_pool()

    def release(self) -> Future[None]:
        """Closes the pool unless it is in use. The next request opens another."""
        return asyncio.run_coroutine_threadsafe(self._release(), self._loop)

    async def _fetch(self, request: httpx.Request) -> tuple[httpx.Response, bytes]:
        self._pool = self._pool or _open_pool()
        self._in_flight += 1
        try:
            response = await self._pool.send(request, stream=True)
            try:
                return response, await _read(response)
            finally:
                await response.aclose()
        finally:
            self._in_flight -= 1

    async def _release(self) -> None:
        if self._pool and not self._in_flight:
            pool, self._pool = self._pool, None
            await pool.aclose()


def _open_pool() -> httpx.AsyncClient:
    hosts = (f"[{host}]" if ":" in host else host for host in LOOPBACK)
    return httpx.AsyncClient(
        limits=httpx.Limits(max_connections=None, max_keepalive_connections=32),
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
