"""Reading unified diffs. Whatever cannot be read is an error, never a smaller diff."""

from crossjudge.text.diffs.formats import is_binary_format, is_true_binary, source_lines
from crossjudge.text.diffs.parser import parse_diff
from crossjudge.text.diffs.patches import diff_text, read_patch, shown_diff
from crossjudge.text.diffs.sides import apply_hunks, fits, new_lines, old_lines

__all__ = [
    "apply_hunks",
    "diff_text",
    "fits",
    "is_binary_format",
    "is_true_binary",
    "new_lines",
    "old_lines",
    "parse_diff",
    "read_patch",
    "shown_diff",
    "source_lines",
]
