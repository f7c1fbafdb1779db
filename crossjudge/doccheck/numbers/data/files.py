"""Which files under the given paths are evidence."""

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from crossjudge.doccheck.numbers.data.formats import SUFFIXES
from crossjudge.doccheck.numbers.records import Caution
from crossjudge.state.errors import UsageError
from crossjudge.text.encoding import well_formed
from crossjudge.text.wording import listed

MOST_FILES = 100_000
DEEPEST_FOLDER = 100


def data_files(paths: Sequence[Path], excluded: Sequence[Path]) -> tuple[list[Path], list[Caution]]:
    barred = {_identity(path) for path in excluded} - {None}
    seen: set[tuple[int, int] | None] = set()
    files, unknown, warnings = [], [], []
    for given in paths:
        is_folder = given.is_dir()
        for path in _walk(given, seen, 0) if is_folder else [given]:
            identity = _identity(path)
            if identity in barred or path.name.startswith("."):
                if not is_folder:
                    why = "the document, the allow file and hidden files are never evidence"
                    warnings.append(
                        Caution("unread_data", well_formed(f"{path} was not read: {why}."))
                    )
            elif is_folder and not _is_data(path):
                unknown.append(well_formed(path.as_posix()))
            elif identity is None or identity not in seen:
                seen.add(identity)
                files.append(path)
            if len(files) + len(unknown) > MOST_FILES:
                raise UsageError(f"{given} holds over {MOST_FILES:,} files.", "That is the limit.")
    if unknown:
        names = listed(unknown, len(unknown))
        message = f"Not read, as in no data format or named like credentials: {names}."
        warnings.append(Caution("unread_data", message))
    return files, warnings


def _is_data(path: Path) -> bool:
    from crossjudge.text.secrets import is_secret_path

    # A broken link is read, and so reported. A pipe would wait for ever.
    is_plain = path.is_file() or not path.exists()
    return is_plain and path.suffix.lower() in SUFFIXES and not is_secret_path(path.as_posix())


def _walk(folder: Path, seen: set[tuple[int, int] | None], depth: int) -> Iterator[Path]:
    if (identity := _identity(folder)) in seen:
        return
    seen.add(identity)
    if depth > DEEPEST_FOLDER:
        raise UsageError(f"{folder} is over {DEEPEST_FOLDER} folders deep.", "That is the limit.")
    try:
        entries = sorted(folder.iterdir())
        # `~$` marks the lock file of an open workbook.
        shown = [(path, path.is_dir()) for path in entries if not path.name.startswith((".", "~$"))]
    except OSError as error:
        raise UsageError(f"{folder} cannot be read: {error.strerror}.", "Check the path.") from None
    for path, is_folder in shown:
        yield from _walk(path, seen, depth + 1) if is_folder else [path]


def _identity(path: Path) -> tuple[int, int] | None:
    """The same for every name and link of one file."""
    with suppress(OSError, ValueError):
        status = os.fstat(0) if str(path) == "-" else path.stat()
        return status.st_dev, status.st_ino
    return None
