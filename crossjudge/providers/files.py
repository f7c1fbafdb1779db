"""Finding, reading and writing the user's files, with errors that name the cause."""

import os
import stat
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import BinaryIO

from crossjudge.state.errors import UsageError

_START_BYTES = 4096


def read_bytes(path: Path, what: str, limit: int) -> bytes:
    """`-` is standard input."""
    try:
        if str(path) != "-":
            with path.open("rb") as file:
                return _within(file, f"The {what} {path}", limit)
        if sys.stdin is None or sys.stdin.isatty():
            raise UsageError(f"No {what} was piped to standard input.", "Pipe it, or name a file.")
        return _within(sys.stdin.buffer, f"The {what}", limit)
    except (OSError, ValueError) as error:
        why = getattr(error, "strerror", None) or error
        raise UsageError(f"The {what} {path} cannot be read: {why}.", "Check the path.") from None


def check_writable(path: Path) -> None:
    """So that a mistyped path is found before anything is spent."""
    folder = next(parent for parent in path.absolute().parents if parent.exists())
    target = path if path.exists() else folder
    if path.is_dir() or not folder.is_dir() or not os.access(target, os.W_OK):
        raise UsageError(f"{path} cannot be written.", "Name a file in a writable folder.")


def check_not_input(output: Path, inputs: Iterable[str | Path]) -> None:
    for path in map(Path, inputs):
        with suppress(OSError, ValueError):
            if path.is_file() and path.samefile(output):
                cause = f"The result would replace {path}, which is an input."
                raise UsageError(cause, "Write to another file.")


def check_ours(path: Path, is_ours: Callable[[bytes], bool], cure: str) -> None:
    """For an output that the user did not name. `is_ours` is given the start of what is there."""
    if not os.path.lexists(path):
        return
    with suppress(OSError):
        if stat.S_ISREG(path.lstat().st_mode):
            with path.open("rb") as file:
                if is_ours(file.read(_START_BYTES)):
                    return
    raise UsageError(f"{path} exists, and crossjudge did not write it.", cure)


def write_text(path: Path, pieces: Iterable[str], *, private: bool = True) -> None:
    """An existing file is replaced whole or not at all, and keeps its mode. A new one is its
    owner's alone if `private`, since a result quotes files that others may not read."""
    # Devices, pipes and links, such as /dev/stdout, must be written through.
    through = path.is_symlink() or (path.exists() and not path.is_file())
    scratch = path if through else path.with_name(f".{path.name}.{os.urandom(4).hex()}.tmp")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        earlier = path.stat() if path.exists() and not through else None
        opener = partial(os.open, mode=0o600 if private or earlier else 0o666)
        mode = "w" if through else "x"
        with open(
            scratch, mode, encoding="utf-8", errors="replace", newline="", opener=opener
        ) as file:
            file.writelines(pieces)
        if earlier:
            _give_access_of(earlier, scratch)
        if not through:
            scratch.replace(path)
    except OSError as error:
        raise UsageError(
            f"{path} cannot be written: {error.strerror}.", "Check the path."
        ) from None
    finally:
        with suppress(OSError):
            if not through:
                scratch.unlink()


def walk(
    root: Path,
    keep: Callable[[Path, bool], bool],
    *,
    on_error: Callable[[Path, OSError], None] | None = None,
) -> Iterator[Path]:
    """Whatever is under `root` and is no folder, in the order of its names.

    `keep` is asked about each path, and told whether it is a folder. A folder that cannot be
    listed is an error unless there is `on_error`. No link is followed.
    """
    waiting = [(root, True)]
    while waiting:
        path, is_folder = waiting.pop()
        if path is not root and not keep(path, is_folder):
            continue
        if not is_folder:
            yield path
        else:
            try:
                waiting += [
                    (each, stat.S_ISDIR(each.lstat().st_mode))
                    for each in sorted(path.iterdir(), reverse=True)
                ]
            except OSError as error:
                if not on_error:
                    cause = f"The folder {path} cannot be read: {error.strerror}."
                    raise UsageError(cause, "Check the path.") from None
                on_error(path, error)


def _within(file: BinaryIO, subject: str, limit: int) -> bytes:
    if len(data := file.read(limit + 1)) > limit:
        raise UsageError(f"{subject} is larger than {limit // 10**6} MB.", "That is the limit.")
    return data


def _give_access_of(earlier: os.stat_result, path: Path) -> None:
    mode, now = stat.S_IMODE(earlier.st_mode), path.stat()
    if (now.st_uid, now.st_gid) != (earlier.st_uid, earlier.st_gid):
        try:
            os.chown(path, earlier.st_uid if os.geteuid() == 0 else -1, earlier.st_gid)
        except OSError:
            # What one group could read is not for another.
            mode &= ~stat.S_IRWXG
    # Some file systems have no modes.
    with suppress(OSError):
        path.chmod(mode)
