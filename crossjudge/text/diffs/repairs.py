"""Undoing what editors, terminals and mail do to a patch."""

import codecs
import re

from crossjudge.state.errors import UsageError
from crossjudge.text.diffs.narrow import decode_narrow
from crossjudge.text.encoding import decode, wide_encoding

_COLOUR = re.compile(r"\x1b\[[0-9;:]*[mK]")
# A line of content starts with its marker, so only a coloured diff has a line that starts so.
_COLOURED_LINE = re.compile(r"^\x1b\[[0-9;:]*m", re.MULTILINE)
_JOINED_MARK = re.compile("^\ufeff+", re.MULTILINE)
_MAIL_START = re.compile(rb"From |(?!Index:)[A-Za-z][\w-]*: ")
_MESSAGE_START = re.compile(rb"^(?=From \S+ +\w{3} \w{3} )", re.MULTILINE)
_PACKED = re.compile(
    rb"^content-(?:transfer-encoding:[ \t]*(?:quoted-printable|base64)|type:[ \t]*multipart/)",
    re.MULTILINE | re.IGNORECASE,
)
_BLANK_LINE = re.compile(rb"\n\r?\n")


def diff_text(data: bytes) -> str:
    """The patch as its tool wrote it, however it was saved."""
    # A diff of a UTF-16 file is full of NULs too, but its first line is not.
    if wide_encoding(data) and not re.match(rb"[ -~]{2}", data):
        data = decode(data).encode()
    data = data.removeprefix(codecs.BOM_UTF8)
    if _MAIL_START.match(data) and _PACKED.search(data):
        data = b"".join(_unpacked(message) for message in _MESSAGE_START.split(data))
    text = decode_narrow(data)
    if "\ufeff" in text:
        text = _JOINED_MARK.sub("", text)
    if "\x1b" in text and _COLOURED_LINE.search(text):
        text = _COLOUR.sub("", text)
    if "\n" not in text:
        return text.replace("\r", "\n")
    # Headers have no CR of their own, so one on every line was added when the patch was saved.
    if text.count("\r\n") == text.count("\n"):
        return text.replace("\r\n", "\n").removesuffix("\r")
    return text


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
