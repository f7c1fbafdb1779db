"""Finding the files' sections among commit messages, mail headers and other prose."""

import re

from crossjudge.state.diffs import FileDiff
from crossjudge.state.errors import UsageError
from crossjudge.text.diffs.hunks import Cursor
from crossjudge.text.diffs.sections import (
    BINARY_PATCH,
    GIT_HEADER,
    read_git_section,
    read_notice,
    read_plain_section,
)
from crossjudge.text.encoding import split_lines

_MESSAGE_START = ("Subject: ", "# HG changeset patch")
_ENCODED = re.compile(r"content-transfer-encoding:\s*(?:quoted-printable|base64)", re.IGNORECASE)
_NORMAL_HUNK = re.compile(r"\d+(?:,\d+)?[acd]\d+(?:,\d+)?")
_UNIFIED = "Make a unified diff, with `git diff` or `diff -u`."


def parse_diff(text: str) -> list[FileDiff]:
    """Every file in the order written; in a series of patches a path may come more than once."""
    if not text.strip():
        return []
    cursor = Cursor(split_lines(text))
    files: list[FileDiff] = []
    # A commit message may say "Only in tests: ...", so there a notice needs a file right after it.
    in_message = False
    doubtful: list[FileDiff] = []
    while not cursor.done:
        line = cursor.peek()
        file = (
            read_git_section(cursor) if line.startswith(GIT_HEADER) else read_plain_section(cursor)
        )
        if file:
            if not file.path:
                raise cursor.error("starts a file that has no name", at=file.start)
            files += [*doubtful, file]
            doubtful, in_message = [], False
            continue
        _refuse_unreadable(cursor)
        if notice := read_notice(line, cursor.at):
            (doubtful if in_message else files).append(notice)
        else:
            doubtful.clear()
            in_message = line.startswith(_MESSAGE_START) or (in_message and line != "---")
        cursor.take()
    if not files:
        raise UsageError("The text is not a diff: it names no changed file.", _UNIFIED)
    return files


def _refuse_unreadable(cursor: Cursor) -> None:
    """Stops at a line outside every section that shows changes which we would miss."""
    line, following = cursor.peek(), cursor.peek(1)
    if line.startswith(("diff --cc ", "diff --combined ", "@@@ -")):
        raise cursor.error(
            "starts a combined diff of a merge, which leaves out most of the change",
            "Compare with one parent instead: `git diff COMMIT^ COMMIT`.",
        )
    if line.startswith("* Unmerged path "):
        raise cursor.error("names a file with conflicts", "Resolve them and make the diff again.")
    if line.startswith("*" * 15) and following.startswith("*** "):
        raise cursor.error("is part of a context diff (`diff -c`)", _UNIFIED)
    if following.startswith(("<", ">")) and _NORMAL_HUNK.fullmatch(line):
        raise cursor.error("is part of a diff in the old default format", _UNIFIED)
    if line.startswith("@@ -") or line == BINARY_PATCH:
        raise cursor.error("starts a hunk that follows no file header or other hunk")
    if _ENCODED.match(line):
        raise cursor.error(
            "says that the mail is encoded",
            "Pass the mail as it was saved, or apply it with `git am` and review the branch.",
        )
