"""Running another program within limits, and leaving nothing of it behind."""

import asyncio
import os
import signal
import sys
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from subprocess import PIPE
from typing import cast

# How long to wait for the pipes to close, which a descendant in another group can prevent.
_DRAIN_SECONDS = 2


@dataclass(frozen=True)
class Finished:
    """The output is whole only if neither `timed_out` nor `overflowed` is set."""

    # Negative if a signal ended the program.
    code: int
    stdout: bytes
    stderr: bytes
    timed_out: bool = False
    overflowed: bool = False


async def run_process(
    argv: Sequence[str],
    *,
    cwd: str | os.PathLike[str],
    env: Mapping[str, str] | None,
    stdin: bytes = b"",
    timeout: float,
    most_bytes: int,
    enough: Callable[[bytes], bool] | None = None,
) -> Finished:
    """Raises OSError if the program cannot start. `most_bytes` applies to each stream.

    `enough` sees each whole line of either stream, and ends the program by returning true.
    """
    loop = asyncio.get_running_loop()
    starting = loop.subprocess_exec(
        lambda: _Child(most_bytes, enough),
        *argv,
        cwd=cwd,
        env=env,
        stdin=PIPE,
        stdout=PIPE,
        stderr=PIPE,
        start_new_session=True,
    )
    started = asyncio.ensure_future(starting)
    try:
        transport, child = await asyncio.shield(started)
    except asyncio.CancelledError:
        # Cancelled half-way, asyncio would end the program alone and then wait for its children.
        with suppress(OSError):
            transport, _ = await started
            _end_group(transport)
            transport.close()
        raise
    feed = cast(asyncio.WriteTransport, transport.get_pipe_transport(0))
    try:
        feed.write(stdin)
        feed.write_eof()
        timed_out = not await _happens(child.done, timeout)
    finally:
        _end_group(transport)
        try:
            if feed.get_write_buffer_size():
                feed.abort()
            await _happens(child.drained, _DRAIN_SECONDS)
        finally:
            transport.close()
    code = transport.get_returncode()
    return Finished(
        code=-1 if code is None else code,
        stdout=bytes(child.streams[1]),
        stderr=bytes(child.streams[2]),
        timed_out=timed_out,
        overflowed=child.overflowed,
    )


class _Child(asyncio.SubprocessProtocol):
    def __init__(self, most_bytes: int, enough: Callable[[bytes], bool] | None) -> None:
        self._most_bytes, self._enough = most_bytes, enough
        self.streams = {1: bytearray(), 2: bytearray()}
        self.overflowed = False
        self._line_starts = {1: 0, 2: 0}
        self.done, self.drained = asyncio.Event(), asyncio.Event()

    def pipe_data_received(self, fd: int, data: bytes) -> None:
        kept = self.streams[fd]
        room = self._most_bytes - len(kept)
        kept += data[:room]
        if len(data) > room:
            self.overflowed = True
            self.done.set()
        elif self._enough and b"\n" in data:
            *lines, unfinished = bytes(kept[self._line_starts[fd] :]).split(b"\n")
            self._line_starts[fd] = len(kept) - len(unfinished)
            if any(map(self._enough, lines)):
                self.done.set()

    def process_exited(self) -> None:
        self.done.set()

    def connection_lost(self, exc: Exception | None) -> None:
        self.drained.set()


async def _happens(event: asyncio.Event, seconds: float) -> bool:
    with suppress(TimeoutError):
        async with asyncio.timeout(seconds):
            await event.wait()
    return event.is_set()


def _end_group(transport: asyncio.SubprocessTransport) -> None:
    with suppress(ProcessLookupError, PermissionError):
        if sys.platform == "win32":
            transport.kill()
        else:
            os.killpg(transport.get_pid(), signal.SIGKILL)
