"""Which files of a folder count as evidence."""

import os
import re
from collections.abc import Callable, Iterator
from pathlib import Path

from crossjudge.providers.ignores import Ignores
from crossjudge.text.secrets import is_secret_path

# No one expects words from these, so leaving them out is not worth a warning.
_WORDLESS = re.compile(
    r"\.(?:png|jpe?g|gif|webp|avif|ico|bmp|svg|woff2?|[ot]tf|eot|mp[34]|wav|ogg|mov|webm"
    r"|py[co]|class|[oa]|so|dll|dylib|exe|wasm)$",
    re.IGNORECASE,
)


def files_in(root: Path, on_error: Callable[[Path, OSError], None]) -> Iterator[Path]:
    """In a fixed order. No link is followed: what it leads to is outside, or is found anyway."""
    waiting = [(root, Ignores.above(root))]
    while waiting:
        folder, ignores = waiting.pop()
        ignores = ignores.entering(folder)
        try:
            with os.scandir(folder) as listing:
                entries = sorted(listing, key=lambda entry: entry.name)
        except OSError as error:
            on_error(folder, error)
            continue
        for entry in entries:
            path, is_folder = Path(entry.path), entry.is_dir(follow_symlinks=False)
            if entry.name.startswith(".") or ignores.hide(path, is_folder):
                continue
            if is_folder:
                waiting.append((path, ignores))
            elif entry.is_file(follow_symlinks=False) and _may_hold_evidence(path):
                yield path


def _may_hold_evidence(path: Path) -> bool:
    return not _WORDLESS.search(path.name) and not is_secret_path(path.as_posix())
