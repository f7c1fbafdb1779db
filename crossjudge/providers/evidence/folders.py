"""Which files of a folder count as evidence."""

import os
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path

from pathspec import GitIgnoreSpec

from crossjudge.rules.secrets import is_secret_path
from crossjudge.rules.text import decode_document

# No one expects words from these, so leaving them out is not worth a warning.
_WORDLESS = re.compile(
    r"\.(?:png|jpe?g|gif|webp|avif|ico|bmp|svg|woff2?|[ot]tf|eot|mp[34]|wav|ogg|mov|webm"
    r"|py[co]|class|[oa]|so|dll|dylib|exe|wasm)$",
    re.IGNORECASE,
)

# Each set of patterns with the folder that it is relative to, outermost first.
_Ignores = list[tuple[Path, GitIgnoreSpec]]


def files_in(root: Path, on_error: Callable[[Path, OSError], None]) -> Iterator[Path]:
    """In a fixed order. No link is followed: what it leads to is outside, or is found anyway."""
    waiting = [(root, _inherited_ignores(root))]
    while waiting:
        folder, ignores = waiting.pop()
        ignores = [*ignores, *_ignores(folder, ".gitignore")]
        try:
            with os.scandir(folder) as listing:
                entries = sorted(listing, key=lambda entry: entry.name)
        except OSError as error:
            on_error(folder, error)
            continue
        for entry in entries:
            path, is_folder = Path(entry.path), entry.is_dir(follow_symlinks=False)
            if entry.name.startswith(".") or _is_ignored(path, is_folder, ignores):
                continue
            if is_folder:
                waiting.append((path, ignores))
            elif entry.is_file(follow_symlinks=False) and _may_hold_evidence(path):
                yield path


def _may_hold_evidence(path: Path) -> bool:
    return not _WORDLESS.search(path.name) and not is_secret_path(path.as_posix())


def _inherited_ignores(root: Path) -> _Ignores:
    found: _Ignores = []
    for folder in (root, *root.parents):
        if folder != root:
            found = _ignores(folder, ".gitignore") + found
        if os.path.lexists(folder / ".git"):
            found = _ignores(folder, ".git/info/exclude") + found
            # Whoever names an ignored folder, such as built documentation, means it to be read.
            return [each for each in found if not _is_ignored(root, True, [each])]
    return []


def _ignores(folder: Path, name: str) -> _Ignores:
    try:
        file = folder / name
        lines = decode_document(file.read_bytes()).split("\n") if file.is_file() else []
    except OSError:
        return []
    valid = []
    for line in lines:
        with suppress(ValueError, re.error):  # Git, too, passes over a pattern that is not valid.
            GitIgnoreSpec.from_lines([line])
            valid.append(line)
    return [(folder, GitIgnoreSpec.from_lines(valid))] if valid else []


def _is_ignored(path: Path, is_folder: bool, ignores: _Ignores) -> bool:
    for base, patterns in reversed(ignores):
        if path != base:
            name = path.relative_to(base).as_posix() + ("/" if is_folder else "")
            if (verdict := patterns.check_file(name).include) is not None:
                return verdict
    return False
