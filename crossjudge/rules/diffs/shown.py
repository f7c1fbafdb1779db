"""The diff as seats see it."""

from crossjudge.rules.diffs.git_sections import GIT_HEADER
from crossjudge.rules.diffs.parser import parse_diff
from crossjudge.rules.text import split_lines


def shown_diff(text: str) -> str:
    """Only the files' sections: no commit message, mail header, signature or binary payload."""
    lines = split_lines(text)
    shown: list[str] = []
    previous = None
    for file in parse_diff(text):
        was_apart = previous and not previous.hunks and previous.end < file.start
        if was_apart and not file.header[0].startswith(GIT_HEADER):
            # Or this file's first lines would read as the rest of the previous header.
            shown.append("")
        shown += file.header if file.binary else lines[file.start : file.end]
        previous = file
    return "\n".join([*shown, ""])
