"""The text of a PDF."""

import io
import logging
import re
import time
import unicodedata

from pypdf import PageObject, PdfReader

from crossjudge.providers.evidence.documents import Document, UnreadableError
from crossjudge.text.wording import listed

MOST_PAGES = 2000
_SECONDS = 120
_LIGATURE = re.compile("[\ufb00-\ufb06]")
# A scan often carries a page number or a stamp as real text.
_FEWEST_CHARACTERS = 20

# Without a handler, pypdf's remarks about each flaw that it repairs would go to stderr.
logging.getLogger("pypdf").addHandler(logging.NullHandler())


def read_pdf(data: bytes) -> Document:
    reader = PdfReader(io.BytesIO(data))
    # Many files are encrypted only to limit printing, and open with no password.
    if reader.is_encrypted and not reader.decrypt(""):
        raise UnreadableError("it is encrypted")
    if len(reader.pages) > MOST_PAGES:
        raise UnreadableError(f"it has more than {MOST_PAGES:,} pages")
    deadline = time.monotonic() + _SECONDS
    texts, pictures = [], []
    for number, page in enumerate(reader.pages, 1):
        if time.monotonic() > deadline:
            raise UnreadableError(f"its text took more than {_SECONDS} seconds to extract")
        text = page.extract_text().strip()
        if _is_picture(page, text):
            pictures.append(str(number))
            text = f"{text}\n[Page {number} is a picture, and was not read.]".strip()
        texts.append(text)
    if len(pictures) == sum(map(bool, texts)):
        raise UnreadableError("it has no text, so it may be a scan")
    whole = "\n\n".join(filter(None, texts)).replace("\r\n", "\n").replace("\r", "\n")
    return Document(
        text=_LIGATURE.sub(lambda found: unicodedata.normalize("NFKC", found[0]), whole),
        title=str(reader.metadata.title or "") if reader.metadata else "",
        gap=f"some pages are pictures with no text ({listed(pictures)})" if pictures else "",
    )


def _is_picture(page: PageObject, text: str) -> bool:
    if len(text) >= _FEWEST_CHARACTERS:
        return False
    contents = page.get_contents()
    operators = {operator for _, operator in contents.operations} if contents is not None else set()
    # Letters may also be drawn as outlines, which are curves.
    return bool(operators & {b"Do", b"INLINE IMAGE", b"c"})
