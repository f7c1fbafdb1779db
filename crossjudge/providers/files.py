"""Finding, reading and writing the user's files, with errors that name the cause."""

import os
import stat
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

from crossjudge.state.errors import UsageError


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


def write_text(path: Path, pieces: Iterable[str]) -> None:
    """An existing file is replaced whole or not at all."""
    # Devices, pipes and links, such as /dev/stdout, must be written through.
    through = path.is_symlink() or (path.exists() and not path.is_file())
    scratch = path if through else path.with_name(f".{path.name}.{os.getpid()}.tmp")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with scratch.open("w", encoding="utf-8", errors="replace", newline="") as file:
            file.writelines(pieces)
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
