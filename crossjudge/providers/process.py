"""Running another program within limits, and leaving nothing of it behind."""

from __future__ import annotations

import asyncio
import os
import re
import signal
import sys
import threading
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from subprocess import PIPE
from typing import TypeVar, cast

from crossjudge.state.claim import Observed
from crossjudge.text.encoding import decode_document
from crossjudge.text.secrets import Masker, mask, secret_values

# How long to wait for the pipes to close, which a descendant in another group can prevent.
_DRAIN_SECONDS = 2

# Far more is read than shown, so that a secret is whole when it is masked, and most programs end.
_READ_AHEAD = 1_000_000
_LONGEST_SECRET = 10_000
_FIXED = {"NO_COLOR": "1", "PAGER": "cat", "GIT_PAGER": "cat", "GIT_TERMINAL_PROMPT": "0"}
# These carry a login under a name that does not say so.
_WITHHELD = re.compile(r"CROSSJUDGE_.*|GIT_CONFIG_(?:COUNT|PARAMETERS|VALUE_\d+)|.*_HEADERS")
_ANY_SECRET = "0a1b2c3d4e5f6a7b8c9d"

T = TypeVar("T")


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


async def run_probe(
    argv: Sequence[str],
    folder: Path,
    *,
    timeout: float,
    most_bytes: int,
    key_names: Sequence[str] = (),
) -> Observed:
    """`key_names` are variables that hold keys, whatever they are called."""
    secrets = secret_values(os.environ, key_names)
    if isinstance(argv, str) or not argv or not argv[0]:
        return Observed(code=None, output="", problem="the command names no program")
    try:
        finished = await run_process(
            argv,
            cwd=folder,
            env=keyless_environment(secrets, key_names),
            timeout=timeout,
            most_bytes=most_bytes + _READ_AHEAD,
        )
    except (OSError, ValueError, TypeError) as error:
        problem = Masker(keys=secrets).line(f"it could not be started ({error})")
        return Observed(code=None, output="", problem=problem)
    output = await asyncio.to_thread(_output, finished, secrets, most_bytes)
    if problem_met := problem_with(finished, timeout):
        return Observed(code=None, output=output, problem=problem_met)
    return Observed(code=finished.code, output=output)


def keyless_environment(secrets: list[str], key_names: Sequence[str]) -> dict[str, str]:
    """Settings such as PGHOST and KUBECONFIG pass: without them, another system might answer."""
    passed = {
        name: value
        for name, value in os.environ.items()
        if name not in key_names and not _WITHHELD.fullmatch(name)
        if not secret_values({name: _ANY_SECRET})
        if name == "HOME" or not mask(value, secrets).lines
    }
    # A relative entry would let a file in the folder pass for an allowed program.
    folders = os.environ.get("PATH", os.defpath).split(os.pathsep)
    path = os.pathsep.join(each for each in folders if Path(each).is_absolute())
    return passed | _FIXED | {"PATH": path or os.defpath}


def problem_with(finished: Finished, timeout: float) -> str | None:
    if finished.timed_out:
        return f"it was stopped after {timeout:g} seconds"
    if finished.overflowed:
        return "it was stopped for printing too much"
    return f"it was ended by signal {-finished.code}" if finished.code < 0 else None


def _output(finished: Finished, secrets: list[str], most_bytes: int) -> str:
    streams = []
    for raw in (finished.stdout, finished.stderr):
        text = Masker(keys=secrets).plain(decode_document(raw))
        is_whole = len(raw) < most_bytes + _READ_AHEAD
        # Where reading stopped there may be half of a secret, which no mask finds.
        streams.append(((text if is_whole else text[:-_LONGEST_SECRET]).encode(), is_whole))
    (stdout, _), (stderr, _) = streams
    # An error must not be crowded out by the output before it.
    for_stderr = min(len(stderr), max(most_bytes - len(stdout), most_bytes // 4))
    shown = _cut(*streams[0], most_bytes - for_stderr)
    if stderr:
        shown += "\n" if shown and not shown.endswith("\n") else ""
        shown += "[stderr]\n" + _cut(*streams[1], for_stderr)
    return shown


def _cut(data: bytes, is_whole: bool, room: int) -> str:
    text = data[:room].decode(errors="ignore")
    if is_whole and len(data) <= room:
        return text
    return f"{text}\n[The output was cut here, after {room:,} bytes.]\n"


def in_thread(work: Callable[[], T]) -> Future[T]:
    """A daemon thread, so that work which nobody waits for any more cannot hold up the exit."""
    future: Future[T] = Future()
    # A running future cannot be cancelled, so one waiter giving up does not fail the others.
    future.set_running_or_notify_cancel()

    def run() -> None:
        try:
            future.set_result(work())
        except BaseException as error:
            future.set_exception(RuntimeError(str(error)))

    threading.Thread(target=run, name="crossjudge-model", daemon=True).start()
    return future
