"""Reading unified diffs. Whatever cannot be read is an error, never a smaller diff."""

from crossjudge.rules.diffs.decoding import diff_text
from crossjudge.rules.diffs.formats import is_binary_format, is_true_binary, source_lines
from crossjudge.rules.diffs.parser import parse_diff
from crossjudge.rules.diffs.shown import shown_diff
from crossjudge.rules.diffs.sides import apply_hunks, fits, new_lines, old_lines

__all__ = [
    "apply_hunks",
    "diff_text",
    "fits",
    "is_binary_format",
    "is_true_binary",
    "new_lines",
    "old_lines",
    "parse_diff",
    "shown_diff",
    "source_lines",
]
