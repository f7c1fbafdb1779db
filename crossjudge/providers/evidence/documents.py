"""Turning a file or a response into text, whatever its format."""

import codecs
import re
import unicodedata
from contextlib import suppress
from dataclasses import dataclass, replace

from crossjudge.text.encoding import decode_document, wide_encoding

LARGEST_DOCUMENT = 20_000_000
_LARGEST_HTML = 8_000_000
_HTML_TYPES = ("text/html", "application/xhtml+xml")
_HTML_START = re.compile(r"\s*(?:<\?xml[^>]*>\s*)?<(?:!doctype html|html)\b", re.IGNORECASE)
_META_CHARSET = re.compile(rb"<meta[^>]{1,200}charset\s*=\s*[\"']?([\w.:-]+)", re.IGNORECASE)
_HEADING = re.compile(r"^# +(\S.*)", re.MULTILINE)
_NOT_TEXT = re.compile("[\x00-\x06\x0e-\x19\x1c-\x1f]")
_STRAY_CONTROLS = 3
# As browsers do, read these labels as the larger sets that pages really use.
_SUPERSETS = {"gb2312": "gb18030", "gbk": "gb18030", "shift_jis": "cp932", "euc_kr": "cp949"}
# Often declared by a server's default. `decode_document` reads all of these, and tells them apart.
_GUESSED = ("utf-8", "ascii", "iso8859-1", "cp1252", "utf-16", "unicode-escape", "punycode")


class UnreadableError(Exception):
    """Says why, in words that follow "cannot be read:"."""


@dataclass(frozen=True)
class Document:
    text: str
    title: str = ""
    # Names any part that has no text to give.
    gap: str = ""


def read_document(data: bytes, media_type: str = "", charset: str | None = None) -> Document:
    """Without a media type, the content decides."""
    try:
        document = _read(data, media_type, charset)
    except UnreadableError:
        raise
    except Exception as error:  # Parsers raise anything at all on damaged input.
        raise UnreadableError(f"it is damaged ({type(error).__name__}: {error})") from None
    return replace(document, text=unicodedata.normalize("NFC", document.text))


def _read(data: bytes, media_type: str, charset: str | None) -> Document:
    if data[:1024].lstrip().removeprefix(codecs.BOM_UTF8).startswith(b"%PDF-") or (
        media_type == "application/pdf" and b"%PDF-" in data[:1024]
    ):
        from crossjudge.providers.evidence.pdf import read_pdf

        return read_pdf(data)
    if media_type == "application/pdf":
        raise UnreadableError("it is not a PDF, though it is labelled as one")
    if media_type in _HTML_TYPES and not charset and (meta := _META_CHARSET.search(data[:4096])):
        charset = meta[1].decode()
    text = _decode(data, charset)
    sample = text[:8192]
    if len(_NOT_TEXT.findall(sample)) > max(len(sample) / 100, _STRAY_CONTROLS):
        raise UnreadableError("it is not text, HTML or PDF")
    if media_type in _HTML_TYPES or (not media_type and _HTML_START.match(text)):
        if len(text) > _LARGEST_HTML:
            raise UnreadableError(f"it has more than {_LARGEST_HTML // 10**6} MB of HTML")
        from crossjudge.providers.evidence.markup import read_html

        return read_html(text)
    heading = _HEADING.search(sample) if media_type == "text/markdown" else None
    return Document(text, heading[1] if heading else "")


def _decode(data: bytes, charset: str | None) -> str:
    if charset and not data.startswith(codecs.BOM_UTF8) and not wide_encoding(data):
        with suppress(LookupError, ValueError):
            codec = codecs.lookup(charset).name
            if codec not in _GUESSED:
                data = data.decode(_SUPERSETS.get(codec, codec), errors="replace").encode()
    return decode_document(data)
