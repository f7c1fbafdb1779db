"""What `.gitignore` files say, inside a repository or not."""

import os
import re
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from pathspec import GitIgnoreSpec

from crossjudge.text.encoding import decode_document


@dataclass(frozen=True)
class Ignores:
    # Each set of patterns with the folder that it is relative to, outermost first.
    layers: tuple[tuple[Path, GitIgnoreSpec], ...] = ()

    @classmethod
    def above(cls, root: Path, personal: Path | None = None) -> "Ignores":
        """What the repository around `root` says. `personal` is git's core.excludesFile."""
        files: list[tuple[Path, Path]] = []
        for folder in (root, *root.parents):
            if folder != root:
                files.insert(0, (folder, folder / ".gitignore"))
            if os.path.lexists(folder / ".git"):
                outermost = [personal] if personal else []
                files[:0] = [(folder, f) for f in (*outermost, folder / ".git/info/exclude")]
                layers = [(base, spec) for base, file in files if (spec := _patterns(file))]
                # Whoever names an ignored folder, such as built documentation, means it to be read.
                return cls(tuple(each for each in layers if not cls((each,)).hide(root, True)))
        return cls()

    def entering(self, folder: Path) -> "Ignores":
        spec = _patterns(folder / ".gitignore")
        return Ignores((*self.layers, (folder, spec))) if spec else self

    def hide(self, path: Path, is_folder: bool) -> bool:
        for base, patterns in reversed(self.layers):
            if path != base:
                name = path.relative_to(base).as_posix() + ("/" if is_folder else "")
                if (verdict := patterns.check_file(name).include) is not None:
                    return verdict
        return False


def _patterns(file: Path) -> GitIgnoreSpec | None:
    try:
        lines = decode_document(file.read_bytes()).split("\n") if file.is_file() else []
    except OSError:
        return None
    valid = []
    for line in lines:
        with suppress(ValueError, re.error):  # Git, too, passes over a pattern that is not valid.
            GitIgnoreSpec.from_lines([line])
            valid.append(line)
    return GitIgnoreSpec.from_lines(valid) if valid else None
