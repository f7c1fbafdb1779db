"""Reading one file's section of a diff in git's format."""

import re
from dataclasses import replace

from crossjudge.rules.diffs.cursor import Cursor
from crossjudge.rules.diffs.hunks import with_hunks
from crossjudge.rules.diffs.names import NO_FILE, split_label, split_pair, unquote, without_root
from crossjudge.state.diffs import SUBMODULE_MODE, Change, FileDiff

GIT_HEADER = "diff --git "
BINARY_PATCH = "GIT binary patch"

_FIELD = re.compile(
    r"(old mode|new mode|deleted file mode|new file mode|(?:copy|rename) (?:from|to)"
    r"|rename (?:old|new)|(?:dis)?similarity index|index) (.*)",
    re.DOTALL,
)
_INDEX = re.compile(r"([0-9a-f]+)\.\.([0-9a-f]+)(?: ([0-7]+))?")
_BINARY_NOTE = re.compile(r"(?:Binary files|Files) .*differ$|Binary file .* has changed$")
_PAYLOAD_START = re.compile(r"(?:literal|delta) \d+$")
_PAYLOAD = re.compile(r"[A-Za-z][!-~]{5,}$")
# No file, and the empty file under SHA-1 and SHA-256.
_NO_CONTENT = (
    "0" * 64,
    "e69de29bb2d1d6434b8b29ae775ad8c2e48c5391",
    "473a0f4c3be8a93681a267e3b1e9a7dcda1185436fe141f7749120a303721813",
)


def read_git_section(cursor: Cursor) -> FileDiff:
    start = cursor.at
    names = split_pair(cursor.take().removeprefix(GIT_HEADER), " ")
    fields: dict[str, str] = {}
    while field := _FIELD.match(cursor.peek()):
        fields[field[1]] = field[2]
        cursor.take()
    labels = None
    if cursor.at_labels():
        labels = split_label(cursor.take()[4:])[0], split_label(cursor.take()[4:])[0]
    file = _described(names, labels, fields, start)

    if cursor.peek() == BINARY_PATCH or _BINARY_NOTE.match(cursor.peek()):
        has_payload = cursor.take() == BINARY_PATCH
        header = cursor.since(start)
        if has_payload:
            _skip_payload(cursor)
        return replace(file, header=header, binary=True, added=None, removed=None, end=cursor.at)

    if not labels and cursor.peek().startswith("@@ "):
        raise cursor.error("starts a hunk with no '---' and '+++' lines before it")
    file = with_hunks(file, cursor)
    if file.hunks:
        return file
    if file.change == "modified" and file.old_mode == file.new_mode:
        raise cursor.error("starts a file whose changes are missing", at=start)
    return replace(file, unread=_content_changed(fields, has_labels=labels is not None))


def _described(
    names: tuple[str, str], labels: tuple[str, str] | None, fields: dict[str, str], start: int
) -> FileDiff:
    old, new = labels or names
    source = fields.get("rename from") or fields.get("rename old") or fields.get("copy from")
    target = fields.get("rename to") or fields.get("rename new") or fields.get("copy to")
    path = old if new == NO_FILE else new
    if names[0] != names[1]:
        path = without_root(path)

    change: Change = "modified"
    if source and target:
        change, path = "copied" if "copy to" in fields else "renamed", unquote(target)
    elif "new file mode" in fields or old == NO_FILE:
        change = "added"
    elif "deleted file mode" in fields or new == NO_FILE:
        change = "deleted"

    index = _INDEX.match(fields.get("index", ""))
    kept_mode = index[3] if index else None
    old_mode = fields.get("old mode") or fields.get("deleted file mode") or kept_mode
    new_mode = fields.get("new mode") or fields.get("new file mode") or kept_mode
    return FileDiff(
        path=path,
        old_path=unquote(source) if source and target else None,
        change=change,
        submodule=SUBMODULE_MODE in (old_mode, new_mode),
        old_mode=old_mode,
        new_mode=new_mode,
        start=start,
    )


def _content_changed(fields: dict[str, str], *, has_labels: bool) -> bool:
    """Whether a header without hunks promises some, as when a diff is cut off after it."""
    if index := _INDEX.match(fields.get("index", "")):
        old, new = index[1], index[2]
        empty = all(any(full.startswith(blob) for full in _NO_CONTENT) for blob in (old, new))
        return old != new and not empty
    return has_labels or fields.get("similarity index", "100%") != "100%"


def _skip_payload(cursor: Cursor) -> None:
    while _PAYLOAD_START.match(cursor.peek()):
        cursor.take()
        while _PAYLOAD.match(cursor.peek()):
            cursor.take()
        if not cursor.done and not cursor.peek():
            cursor.take()
