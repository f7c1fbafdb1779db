"""The globs of `--include` and `--exclude`, which are written as in .gitignore."""

import re
from collections.abc import Callable, Sequence

from crossjudge.state.diffs import FileDiff
from crossjudge.state.errors import UsageError


def glob_matcher(globs: Sequence[str]) -> Callable[[str], bool]:
    if not globs:
        return lambda path: False
    from pathspec import PathSpec

    cure = "Write it as in .gitignore."
    # An unset variable in a script gives this, and as --include it would skip every file.
    if any(not glob.strip() or glob.startswith("#") for glob in globs):
        raise UsageError("A glob is empty, or a comment.", cure)
    try:
        return PathSpec.from_lines("gitignore", globs).match_file
    except (ValueError, re.error) as error:
        raise UsageError(f"A glob cannot be read: {error}.", cure) from None


def exact_glob(path: str) -> str:
    return "/" + re.sub(r"[\\*?\[\] ]", r"\\\g<0>", path)


def hidden_by(exclude: Sequence[str], files: Sequence[FileDiff]) -> Callable[[str], bool]:
    """Whether no seat may see a path's contents: it is excluded, or `files` move it from there."""
    matches, moved = glob_matcher(exclude), set()
    for file in files:
        if file.old_path and (file.old_path in moved or matches(file.old_path)):
            moved.add(file.path)
    return lambda path: path in moved or matches(path)
