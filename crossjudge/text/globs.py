"""The globs of `--include` and `--exclude`, which are written as in .gitignore."""

import re
from collections.abc import Callable, Sequence

from pathspec import PathSpec

from crossjudge.state.errors import UsageError


def glob_matcher(globs: Sequence[str]) -> Callable[[str], bool]:
    cure = "Write it as in .gitignore."
    # An unset variable in a script gives this, and as --include it would skip every file.
    if any(not glob.strip() or glob.startswith("#") for glob in globs):
        raise UsageError("A glob is empty, or a comment.", cure)
    try:
        return PathSpec.from_lines("gitignore", globs).match_file
    except (ValueError, re.error) as error:
        raise UsageError(f"A glob cannot be read: {error}.", cure) from None
