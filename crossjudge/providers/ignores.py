"""What git would ignore, and the rules by which a folder of evidence or data is walked.

`trace` starts through this file, so it runs no git, and loads pathspec only for a pattern.
"""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from crossjudge.providers.files import walk
from crossjudge.text.encoding import decode

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

    # Patterns, with the folder that they are relative to.
    _Layer = tuple[Path, GitIgnoreSpec]


def files_in(
    root: Path,
    wanted: Callable[[Path, bool], bool],
    *,
    on_skip: Callable[[Path, str], None] = lambda path, why: None,
    on_error: Callable[[Path, OSError], None] | None = None,
) -> Iterator[Path]:
    """Those that are `wanted`, and are neither hidden, ignored nor links.

    `on_skip` is told of each that is ignored, and of each link to what is not found anyway.
    """
    real = Path(os.path.realpath(root))
    ignores = Ignores(real)

    def keep(path: Path, is_folder: bool) -> bool:
        if path.name.startswith(".") or not wanted(path, is_folder):
            return False
        if ignores.hide(real / path.relative_to(root), is_folder):
            on_skip(path, "ignored by git")
            return False
        if not path.is_symlink():
            return True
        if not (target := Path(os.path.realpath(path))).is_relative_to(real):
            on_skip(path, "a link that leads out of the folder")
        elif "/." in f"/{target.relative_to(real).as_posix()}".rstrip(".") or not target.exists():
            on_skip(path, "a link to a hidden or missing file")
        return False

    return walk(root, keep, on_error=on_error)


class Ignores:
    """What `.gitignore` files say of the paths under `root`, inside a repository or not."""

    def __init__(self, root: Path, personal: Path | None = None) -> None:
        """`personal` is git's core.excludesFile."""
        self._layers = {root: (*_layers_above(root, personal), *_layer(root))}

    def hide(self, path: Path, is_folder: bool) -> bool:
        """Must be asked about a folder before what is in it."""
        layers = self._layers.get(path.parent)
        if layers is None or _matches(layers, path, is_folder):
            return True
        if is_folder:
            self._layers[path] = (*layers, *_layer(path))
        return False


def _layers_above(root: Path, personal: Path | None) -> list[_Layer]:
    layers: list[_Layer] = []
    for folder in (root, *root.parents):
        if folder != root:
            layers[:0] = _layer(folder)
        if os.path.lexists(folder / ".git"):
            for file in filter(None, (folder / ".git/info/exclude", personal)):
                layers[:0] = _layer(folder, file)
            return [_sparing(root, *each) for each in layers]
    return []


def _sparing(root: Path, base: Path, spec: GitIgnoreSpec) -> _Layer:
    """Whoever names an ignored folder means it to be read. The other patterns still hold in it."""
    if root == base:
        return base, spec
    name = f"{root.relative_to(base).as_posix()}/"
    kept = [each for each in spec.patterns if not (each.include and each.match_file(name))]
    return base, type(spec)(kept)


def _matches(layers: Sequence[_Layer], path: Path, is_folder: bool) -> bool:
    """The innermost layer, which is the last, decides."""
    for base, patterns in reversed(layers):
        if path != base:
            name = path.relative_to(base).as_posix() + ("/" if is_folder else "")
            if (verdict := patterns.check_file(name).include) is not None:
                return verdict
    return False


def _layer(folder: Path, file: Path | None = None) -> list[_Layer]:
    if file is None:
        file = folder / ".gitignore"
        # Git, too, does not follow a link of that name.
        if os.path.islink(file):  # noqa: PTH114 (never raises)
            return []
    try:
        lines = decode(file.read_bytes()).normalized.split("\n") if file.is_file() else []
    except OSError:
        return []
    if not lines:
        return []
    from pathspec import GitIgnoreSpec

    valid = []
    for line in lines:
        with suppress(ValueError, re.error):  # Git, too, passes over a pattern that is not valid.
            GitIgnoreSpec.from_lines([line])
            valid.append(line)
    return [(folder, GitIgnoreSpec.from_lines(valid))] if valid else []
