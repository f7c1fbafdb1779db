"""Finding each file's section among commit messages and other prose, and reading it.

Sections are read as git, diff, Subversion, CVS, Mercurial and Bazaar write them.
"""

import re
from dataclasses import replace

from crossjudge.state.diffs import SUBMODULE_MODE, Change, FileDiff, Hunk
from crossjudge.state.errors import UsageError
from crossjudge.text.diffs.names import (
    NO_FILE,
    plain_path,
    split_label,
    split_pair,
    tidy,
    unquote,
    without_root,
)
from crossjudge.text.encoding import split_lines

GIT_HEADER = "diff --git "
_BINARY_PATCH = "GIT binary patch"

_MESSAGE_START = ("Subject: ", "# HG changeset patch")
_ENCODED = re.compile(r"content-transfer-encoding:\s*(?:quoted-printable|base64)", re.IGNORECASE)
_NORMAL_HUNK = re.compile(r"\d+(?:,\d+)?[acd]\d+(?:,\d+)?")
_UNIFIED = "Make a unified diff, with `git diff` or `diff -u`."
_MAKE_AGAIN = "Make the diff again with `git diff` or `diff -u`, and pass it unedited."

_RANGE = r"([0-9]{1,12})(?:,([0-9]{1,12}))?"
_HUNK_HEADER = re.compile(rf"@@ -{_RANGE} \+{_RANGE} @@")
_RULER = re.compile(r"---$|-{8}")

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

_ONLY_IN = re.compile(r"Only in (.+?): (.+)")
_DIFFER = re.compile(r"(Binary files|Files|Symbolic links) (.+) differ")
_HG_BINARY = re.compile(r"Binary file (.+) has changed")
_OTHER_KIND = re.compile(r"File (.+?) is a [a-z ]{1,30} while file ")
_SUBMODULE = re.compile(
    r"Submodule (.+?) (?:[0-9a-f]{4,64}\.{2,3}[0-9a-f]{4,64}(?: \(([a-z ]{1,30})\))?:?"
    r"|contains (?:modified|untracked) content)"
)
_BAZAAR = re.compile(r"=== (added|removed|modified|renamed) (?:file|symlink) '(.+)'")
_BAZAAR_CHANGES: dict[str, Change] = {"added": "added", "removed": "deleted"}
_SUBMODULE_CHANGES: dict[str, Change] = {"new submodule": "added", "submodule deleted": "deleted"}


def parse_diff(text: str) -> list[FileDiff]:
    """Every file in the order written; in a series of patches a path may come more than once."""
    if not text.strip():
        return []
    cursor = _Cursor(split_lines(text))
    files: list[FileDiff] = []
    # A commit message may say "Only in tests: ...", so there a notice needs a file right after it.
    in_message = False
    doubtful: list[FileDiff] = []
    while not cursor.done:
        line = cursor.peek()
        file = (
            _read_git_section(cursor)
            if line.startswith(GIT_HEADER)
            else _read_plain_section(cursor)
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


class _Cursor:
    def __init__(self, lines: list[str]) -> None:
        self.lines = lines
        self.at = 0

    @property
    def done(self) -> bool:
        return self.at >= len(self.lines)

    def peek(self, ahead: int = 0) -> str:
        """A line read as a header, where a CR means nothing. Empty past the end."""
        index = self.at + ahead
        return self.lines[index].rstrip("\r") if index < len(self.lines) else ""

    def take(self) -> str:
        line = self.peek()
        self.at += 1
        return line

    def since(self, start: int) -> tuple[str, ...]:
        return tuple(self.lines[start : self.at])

    def at_labels(self, ahead: int = 0) -> bool:
        return self.peek(ahead).startswith("--- ") and self.peek(ahead + 1).startswith("+++ ")

    def error(self, problem: str, cure: str = _MAKE_AGAIN, *, at: int | None = None) -> UsageError:
        line = (self.at if at is None else at) + 1
        return UsageError(f"Line {line:,} of the diff {problem}.", cure)


def _refuse_unreadable(cursor: _Cursor) -> None:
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
    if line.startswith("@@ -") or line == _BINARY_PATCH:
        raise cursor.error("starts a hunk that follows no file header or other hunk")
    if _ENCODED.match(line):
        raise cursor.error(
            "says that the mail is encoded",
            "Pass the mail as it was saved, or apply it with `git am` and review the branch.",
        )


def _read_git_section(cursor: _Cursor) -> FileDiff:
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

    if cursor.peek() == _BINARY_PATCH or _BINARY_NOTE.match(cursor.peek()):
        has_payload = cursor.take() == _BINARY_PATCH
        header = cursor.since(start)
        if has_payload:
            _skip_payload(cursor)
        return replace(file, header=header, binary=True, added=None, removed=None, end=cursor.at)

    if not labels and cursor.peek().startswith("@@ "):
        raise cursor.error("starts a hunk with no '---' and '+++' lines before it")
    file = _with_hunks(file, cursor)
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


def _skip_payload(cursor: _Cursor) -> None:
    while _PAYLOAD_START.match(cursor.peek()):
        cursor.take()
        while _PAYLOAD.match(cursor.peek()):
            cursor.take()
        if not cursor.done and not cursor.peek():
            cursor.take()


def _read_plain_section(cursor: _Cursor) -> FileDiff | None:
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


def _preamble_length(cursor: _Cursor) -> int:
    length = 0
    while length < _LONGEST_PREAMBLE and _PREAMBLE.match(line := cursor.peek(length)):
        if length and line.startswith(("Index: ", "=== ")):
            break
        length += 1
    return length


def _read_labelled(cursor: _Cursor, start: int) -> FileDiff:
    old, old_stamp = split_label(cursor.take()[4:])
    new, new_stamp = split_label(cursor.take()[4:])
    file = _with_hunks(FileDiff(plain_path(old, new), start=start), cursor)
    # Real files carry the epoch too, in build systems that fix their dates.
    first = file.hunks[0]
    change: Change = "modified"
    if old == NO_FILE or (_ABSENT.match(old_stamp) and first.old_start == first.old_count == 0):
        change = "added"
    elif new == NO_FILE or (_ABSENT.match(new_stamp) and first.new_start == first.new_count == 0):
        change = "deleted"
    return replace(file, change=change)


def _read_without_hunks(cursor: _Cursor, path: str, start: int) -> FileDiff:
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


def _at_properties(cursor: _Cursor, ahead: int) -> bool:
    return cursor.peek(ahead).startswith(_PROPERTIES) and cursor.peek(ahead + 1).startswith("____")


def _skip_properties(cursor: _Cursor, path: str) -> None:
    ahead = 0 if cursor.peek() else 1
    if _at_properties(cursor, ahead) and tidy(cursor.peek(ahead)[len(_PROPERTIES) :]) == path:
        cursor.at += ahead + 1
        while _PROPERTY_LINE.match(cursor.peek()) and not cursor.at_labels():
            cursor.take()


def _with_hunks(file: FileDiff, cursor: _Cursor) -> FileDiff:
    """Completes a file whose header has just been read."""
    header = cursor.since(file.start)
    hunks: list[Hunk] = []
    while cursor.peek().startswith("@@ "):
        start = cursor.at
        hunk = _read_hunk(cursor)
        if hunks and _swallowed_header(hunks[-1], hunk):
            raise cursor.error("starts a new file inside a hunk that is cut short", at=start - 2)
        hunks.append(hunk)
    _refuse_stray_changes(cursor)
    markers = "".join([line[0] for hunk in hunks for line in hunk.lines])
    return replace(
        file,
        header=header,
        hunks=tuple(hunks),
        added=markers.count("+"),
        removed=markers.count("-"),
        end=cursor.at,
    )


def _read_hunk(cursor: _Cursor) -> Hunk:
    start = cursor.at
    header = cursor.lines[start]
    ranges = _HUNK_HEADER.match(header)
    if not ranges:
        raise cursor.error("is not a valid hunk header")
    old_start, old_count, new_start, new_count = (int(number or 1) for number in ranges.groups())

    lines, at, old, new = cursor.lines, start + 1, old_count, new_count
    body = []
    while (old > 0 or new > 0) and at < len(lines):
        line = lines[at]
        marker = line[:1]
        if marker == "+":
            new -= 1
        elif marker == "-":
            old -= 1
        elif marker == " ":
            old, new = old - 1, new - 1
        elif line in ("", "\r"):
            # Editors and mail strip the space from a blank line of context.
            line = " " + line
            old, new = old - 1, new - 1
        elif marker != "\\":
            break
        body.append(line)
        at += 1
    if old or new:
        raise cursor.error(
            f"starts a hunk that is cut short or miscounted: it announces {old_count:,} old and "
            f"{new_count:,} new lines, and has {old_count - old:,} and {new_count - new:,}"
        )
    if at < len(lines) and lines[at].startswith("\\ "):
        body.append(lines[at])
        at += 1
    cursor.at = at
    return Hunk(old_start, old_count, new_start, new_count, tuple(body), header)


def _swallowed_header(hunk: Hunk, following: Hunk) -> bool:
    """A hunk that lacks one line on each side takes the next "---" and "+++" for its own."""
    ends_in_labels = [line[:4] for line in hunk.lines[-2:]] == ["--- ", "+++ "]
    return ends_in_labels and following.old_start < hunk.old_start + hunk.old_count - 1


def _refuse_stray_changes(cursor: _Cursor) -> None:
    """Git skips changed lines past a hunk's count, which would leave them unreviewed."""
    ahead = 0
    while cursor.at + ahead < len(cursor.lines) and cursor.peek(ahead)[:1] in ("", " ", "\\"):
        ahead += 1
    line = cursor.peek(ahead)
    if not line.startswith(("+", "-")) or cursor.at_labels(ahead):
        return
    is_divider = line in ("-- ", "--") or (ahead > 0 and _RULER.match(line))
    if is_divider and not cursor.peek(ahead + 1).startswith(("+", "-")):
        return
    raise cursor.error("is a changed line that no hunk counts", at=cursor.at + ahead)


def read_notice(line: str, at: int) -> FileDiff | None:
    file = _described_in_a_line(line)
    return file and replace(file, header=(line,), start=at, end=at + 1)


def _described_in_a_line(line: str) -> FileDiff | None:
    if found := _ONLY_IN.fullmatch(line):
        return FileDiff(tidy(f"{unquote(found[1])}/{unquote(found[2])}"), unread=True)
    if (found := _DIFFER.fullmatch(line)) and " and " in found[2]:
        old, new = split_pair(found[2], " and ")
        change: Change = "added" if old == NO_FILE else "deleted" if new == NO_FILE else "modified"
        file = FileDiff(plain_path(old, new), change=change)
        return _binary(file) if found[1] == "Binary files" else replace(file, unread=True)
    if found := _HG_BINARY.fullmatch(line):
        return _binary(FileDiff(found[1]))
    if found := _OTHER_KIND.match(line):
        return FileDiff(tidy(unquote(found[1])), unread=True)
    if found := _SUBMODULE.fullmatch(line):
        change = _SUBMODULE_CHANGES.get(found[2], "modified")
        return FileDiff(
            found[1],
            change=change,
            submodule=True,
            old_mode=None if change == "added" else SUBMODULE_MODE,
            new_mode=None if change == "deleted" else SUBMODULE_MODE,
        )
    if found := _BAZAAR.match(line):
        old, arrow, new = found[2].partition("' => '")
        if arrow:
            return FileDiff(new, old_path=old, change="renamed")
        return FileDiff(old, change=_BAZAAR_CHANGES.get(found[1], "modified"))
    return None


def _binary(file: FileDiff) -> FileDiff:
    return replace(file, binary=True, added=None, removed=None)
