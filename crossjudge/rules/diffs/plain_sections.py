"""Reading one file's section as diff, Subversion, CVS, Mercurial and Bazaar write it."""

import re
from dataclasses import replace

from crossjudge.rules.diffs.cursor import Cursor
from crossjudge.rules.diffs.git_sections import GIT_HEADER
from crossjudge.rules.diffs.hunks import with_hunks
from crossjudge.rules.diffs.names import NO_FILE, plain_path, split_label, tidy
from crossjudge.state.diffs import Change, FileDiff

_PREAMBLE = re.compile(
    r"Index: |={20,}$|RCS file: |retrieving revision |diff (?!--git )|=== \w+ (?:file|symlink) '"
)
_LONGEST_PREAMBLE = 6
_ABSENT = re.compile(
    r"1970-01-01|1969-12-31|Thu Jan +0?1 .{8} 1970|Wed Dec 31 .{8} 1969"
    r"|\((?:revision 0|nonexistent)\)"
)
_SVN_BINARY = "Cannot display: "
_PROPERTIES = "Property changes on: "
_PROPERTY_LINE = re.compile(r"_{20}|(?:Added|Deleted|Modified|Name): |## -|[-+ \\]")


def read_plain_section(cursor: Cursor) -> FileDiff | None:
    """None, with the cursor where it was, if no section starts here."""
    start = cursor.at
    ahead = _preamble_length(cursor)
    is_indexed = cursor.peek().startswith("Index: ") and cursor.peek(1).startswith("====")
    indexed_path = tidy(cursor.peek().removeprefix("Index: "))

    if cursor.at_labels(ahead) and cursor.peek(ahead + 2).startswith("@@ "):
        cursor.at += ahead
        file = _read_labelled(cursor, start)
    elif is_indexed and not cursor.peek(ahead).startswith((GIT_HEADER, "*** ")):
        cursor.at += ahead
        file = _read_without_hunks(cursor, indexed_path, start)
    elif _at_properties(cursor, 0):
        file = FileDiff(tidy(cursor.peek().removeprefix(_PROPERTIES)), start=start)
    elif cursor.at_labels():
        raise cursor.error("starts a file whose changes are missing")
    else:
        return None
    _skip_properties(cursor, file.path)
    return replace(file, header=file.header or cursor.since(start), end=cursor.at)


def _preamble_length(cursor: Cursor) -> int:
    length = 0
    while length < _LONGEST_PREAMBLE and _PREAMBLE.match(line := cursor.peek(length)):
        if length and line.startswith(("Index: ", "=== ")):
            break
        length += 1
    return length


def _read_labelled(cursor: Cursor, start: int) -> FileDiff:
    old, old_stamp = split_label(cursor.take()[4:])
    new, new_stamp = split_label(cursor.take()[4:])
    file = with_hunks(FileDiff(plain_path(old, new), start=start), cursor)
    # Real files carry the epoch too, in build systems that fix their dates.
    first = file.hunks[0]
    change: Change = "modified"
    if old == NO_FILE or (_ABSENT.match(old_stamp) and first.old_start == first.old_count == 0):
        change = "added"
    elif new == NO_FILE or (_ABSENT.match(new_stamp) and first.new_start == first.new_count == 0):
        change = "deleted"
    return replace(file, change=change)


def _read_without_hunks(cursor: Cursor, path: str, start: int) -> FileDiff:
    """Subversion's entry for a binary file, a change of properties, or contents it leaves out."""
    path = path.removesuffix(" (added)").removesuffix(" (deleted)")
    if cursor.peek().startswith((_SVN_BINARY, "Binary files ")):
        cursor.take()
        if cursor.peek().startswith("svn:mime-type"):
            cursor.take()
        return FileDiff(path, binary=True, added=None, removed=None, start=start)
    if cursor.at_labels():
        cursor.at += 2
    return FileDiff(path, start=start, unread=not _at_properties(cursor, 1))


def _at_properties(cursor: Cursor, ahead: int) -> bool:
    return cursor.peek(ahead).startswith(_PROPERTIES) and cursor.peek(ahead + 1).startswith("____")


def _skip_properties(cursor: Cursor, path: str) -> None:
    ahead = 0 if cursor.peek() else 1
    if _at_properties(cursor, ahead) and tidy(cursor.peek(ahead)[len(_PROPERTIES) :]) == path:
        cursor.at += ahead + 1
        while _PROPERTY_LINE.match(cursor.peek()) and not cursor.at_labels():
            cursor.take()
