"""A patch from its bytes to what seats see, undoing what editors, terminals and mail did to it."""

import re
from collections import defaultdict
from typing import NamedTuple

from crossjudge.state.diffs import FileDiff
from crossjudge.state.errors import UsageError
from crossjudge.text.diffs.formats import decode_source
from crossjudge.text.diffs.names import quote
from crossjudge.text.diffs.parser import GIT_HEADER, parse_diff
from crossjudge.text.encoding import UNMARKED, UTF8, decode, lacks_mark, split_lines

_COLOUR = re.compile(rb"\x1b\[[0-9;:]*[mK]")
# A line of content starts with its marker, so only a coloured diff has a line that starts so.
_COLOURED_LINE = re.compile(rb"^\x1b\[[0-9;:]*m", re.MULTILINE)
_JOINED_MARK = re.compile("^\ufeff+", re.MULTILINE)
_NUL_LED_LINE = re.compile(r"^\0.*", re.MULTILINE)
_SIDES = {b"-": "old", b"+": "new", b" ": "new"}
_MAIL_START = re.compile(rb"From |(?!Index:)[A-Za-z][\w-]*: ")
_MESSAGE_START = re.compile(rb"^(?=From \S+ +\w{3} \w{3} )", re.MULTILINE)
_PACKED = re.compile(
    rb"^content-(?:transfer-encoding:[ \t]*(?:quoted-printable|base64)|type:[ \t]*multipart/)",
    re.MULTILINE | re.IGNORECASE,
)
_BLANK_LINE = re.compile(rb"\n\r?\n")


class Patch(NamedTuple):
    text: str
    # Set if the whole patch was saved as UTF-16 or UTF-32.
    saved_as: str | None
    # The encoding of each line that is not UTF-8, by its index.
    recoded: dict[int, str]

    def encodings(self, name: str) -> dict[str, str]:
        """What was not UTF-8: files by their paths, and the patch itself by `name`."""
        found, left = {}, dict(self.recoded)
        for file in parse_diff(self.text) if left or "\0" in self.text else ():
            for index in range(file.start, file.end):
                if index in left:
                    found[file.path] = left.pop(index)
            if _is_unmarked(file):
                found[file.path] = UNMARKED
        own = self.saved_as or next(iter(left.values()), None)
        return found | ({name: own} if own else {})


def read_patch(data: bytes) -> Patch:
    """The patch as its tool wrote it, however it was saved."""
    saved = decode_source(data)
    raw = _repaired(saved.text.encode() if saved.has_mark else data)
    whole = saved if raw == data else decode(raw, bytewise=True)
    text, recoded = (whole.text, {}) if whole.encoding == UTF8 else _decoded_by_side(raw)
    # The parser would pass over such lines as prose, and over any file in them.
    if "\0" in text and any(map(lacks_mark, _NUL_LED_LINE.findall(text))):
        raise UsageError(
            f"The diff, or a part of it, is {UNMARKED}.",
            "Save it as UTF-8, or write it with `git diff --output FILE`.",
        )
    if "\ufeff" in text:
        text = _JOINED_MARK.sub("", text)
    return Patch(text, saved.encoding if saved.is_wide else None, recoded)


def diff_text(data: bytes) -> str:
    return read_patch(data).text


def shown_diff(text: str) -> str:
    """Only the files' sections: no commit message, mail header, signature or binary payload."""
    lines, has_nuls = split_lines(text), "\0" in text
    shown: list[str] = []
    previous = None
    for file in parse_diff(text):
        was_apart = previous and not previous.hunks and previous.end < file.start
        if was_apart and not file.header[0].startswith(GIT_HEADER):
            # Or this file's first lines would read as the rest of the previous header.
            shown.append("")
        if has_nuls and _is_unmarked(file):
            shown += _as_binary(file)
        else:
            shown += file.header if file.binary else lines[file.start : file.end]
        previous = file
    return "\n".join([*shown, ""])


def _is_unmarked(file: FileDiff) -> bool:
    lines = [line[1:] for hunk in file.hunks for line in hunk.lines if line[0] != "\\"]
    return any(map(lacks_mark, ["\n".join(lines), *lines]))


def _as_binary(file: FileDiff) -> list[str]:
    """It then counts as unread. No seat could follow its lines, and no mask find a secret there."""
    old, new = (quote(f"{root}/{file.path}".encode()).decode() for root in "ab")
    header = file.header if file.header[0].startswith(GIT_HEADER) else [f"{GIT_HEADER}{old} {new}"]
    return [*header, f"Binary files {old} and {new} differ"]


def _decoded_by_side(raw: bytes) -> tuple[str, dict[int, str]]:
    """Each side of each file has its own encoding, and so has each line outside the hunks."""
    lines = raw.split(b"\n")
    pieces: dict[tuple[int, str], list[int]] = defaultdict(list)
    file = 0
    for index, line in enumerate(lines):
        if line.startswith(b"+++ "):
            file = index
        if not line.isascii():
            side = None if line.startswith((b"--- ", b"+++ ")) else _SIDES.get(line[:1])
            pieces[(file, side) if side else (index, "")].append(index)
    recoded: dict[int, str] = {}
    for indices in pieces.values():
        piece = decode(b"\n".join(lines[index] for index in indices), bytewise=True)
        for index, line in zip(indices, piece.text.encode().split(b"\n"), strict=True):
            lines[index] = line
        if piece.encoding != UTF8:
            recoded |= dict.fromkeys(indices, piece.encoding)
    return b"\n".join(lines).decode(), recoded


def _repaired(data: bytes) -> bytes:
    if _MAIL_START.match(data) and _PACKED.search(data):
        data = b"".join(_unpacked(message) for message in _MESSAGE_START.split(data))
    if b"\x1b" in data and _COLOURED_LINE.search(data):
        data = _COLOUR.sub(b"", data)
    if b"\n" not in data:
        return data.replace(b"\r", b"\n")
    # Headers have no CR of their own, so one on every line was added when the patch was saved.
    if data.count(b"\r\n") == data.count(b"\n"):
        return data.replace(b"\r\n", b"\n").removesuffix(b"\r")
    return data


def _unpacked(message: bytes) -> bytes:
    """One mail, with its parts decoded and set one after another."""
    if not _PACKED.search(_BLANK_LINE.split(message, maxsplit=1)[0]):
        return message
    from email import message_from_bytes

    bodies = [b"Subject: (decoded)\n"]
    for part in message_from_bytes(message).walk():
        body = part.get_payload(decode=True)
        if part.defects:
            raise UsageError(
                "The mail that holds the patch is damaged or cut short.",
                "Save it again, or apply it with `git am` and review the branch.",
            )
        if isinstance(body, bytes) and part.get_content_type() != "text/html":
            is_crlf = body.count(b"\r\n") == body.count(b"\n")
            bodies.append(body.replace(b"\r\n", b"\n") if is_crlf else body)
    return b"\n".join(bodies) + b"\n"
