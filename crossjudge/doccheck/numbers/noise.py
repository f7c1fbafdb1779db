"""Blanking digits that are no quantity in any context: dates, times, addresses and digests."""

import re

BLANK = "\N{OBJECT REPLACEMENT CHARACTER}"
PACKET_TITLE = "# Material for a cold reading\n"

_MONTH = (
    r"(?:Jan(?:uary?)?|Feb(?:ruary?)?|Mar(?:ch)?|März|Apr(?:il)?|Ma[iy]|Jun[ei]?|Jul[iy]?"
    r"|Aug(?:ust)?|Sep(?:t(?:ember)?)?|O[ck]t(?:ober)?|Nov(?:ember)?|De[cz](?:ember)?)\b\.?"
)
_DAY = r"(?:3[01]|[12]\d|0?[1-9])"
_DAYS = rf"{_DAY}(?:st|nd|rd|th)?(?:[-\u2013]{_DAY})?"
_YEAR = r"(?:1[6-9]|20)\d\d"
_ENDS = r"(?![\d%]|[.,]\d)"
_CLOCK = r"(?:2[0-3]|[01]?\d):[0-5]\d(?::[0-5]\d(?:[.,]\d+)?)?"

# Each pattern is compiled only if a text holds one of its clues.
_PATTERNS = (
    (("://", "www."), r"\b(?:[a-z][a-z+]{1,12}://|www\.)[^\s<>\"]*[^\s<>\".,;:)]"),
    (("@",), r"(?<![\w.+-])[\w.+-]+@[A-Za-z][\w-]*\.[A-Za-z][\w.-]*"),
    (
        ("/",),
        r"\b10\.\d{4,9}/[^\s]*[A-Za-z.][^\s]*"
        r"|(?<![\w./~-])(?:~|\.\.?)?/[A-Za-z][\w./-]*"
        r"|(?<![\w./-])[A-Za-z][\w-]*(?:\.[a-z]{2,4}/[\w./-]+|/[\w./-]*\.[a-z]{2,5}\b)",
    ),
    (("rXiv", "rxiv"), r"(?i:arxiv)[:\s]*(?:preprint\s+)?\d{4}\.\d{4,5}(?:v\d+)?"),
    (("-",), r"\b[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}\b"),
    (
        ("-", "/"),
        rf"(?<![\d.]){_YEAR}([-/])(?:1[0-2]|0?[1-9])\1{_DAY}(?!\d)"
        rf"(?:[T ]{_CLOCK}(?:Z| ?[-+]\d\d:?\d\d)?)?"
        rf"|(?<![\d./-]){_DAY}([-/]){_DAY}\2{_YEAR}{_ENDS}"
        rf"|(?<![\d./-])(?=0|\d\d/0)[0-3]\d/[0-3]\d/\d\d(?![\d/%])"
        rf"|(?<![\d.]){_YEAR}-(?:0[1-9]|1[0-2]){_ENDS}",
    ),
    (
        (":",),
        rf"(?<![\d.])(?<!\d:){_CLOCK}(?!\d|\.\d)(?: ?[-+]\d{{4}}\b)?"
        r"|(?:localhost|\d+\.\d+\.\d+\.\d+|\w\.[a-z]{2,4}):\d+\b",
    ),
    (
        ("Jan", "Feb", "Ma", "Mä", "Apr", "Ju", "Aug", "Sep", "Oct", "Okt", "Nov", "Dec", "Dez"),
        rf"(?<![\w.,]){_DAYS}\.?(?:\s+(?:of\s+)?|-){_MONTH}(?:,?\s+{_YEAR}{_ENDS}|-\d{{2,4}})?"
        rf"|\b{_MONTH}\s+(?:{_DAYS}(?:,?\s+{_YEAR})?|{_YEAR}){_ENDS}(?![A-Za-z])",
    ),
)
_DIGEST = re.compile(r"\b(?=\d+[a-fx])(?:0x[0-9a-fA-F]+|(?!\d+e\d{1,3}\b)[0-9a-f]{7,})\b(?<!\.)")
_NUMBERED_FILE = re.compile(r"(?<![\w.-])\d[\w-]*\.(?:[a-z]{2,4}|ipynb|jsonl)\b")


def is_binary(text: str) -> bool:
    """A crash can leave NULs in a log, but not other control characters beside them."""
    is_packed = "\0" in text and re.search(r"[\x01-\x06\x0e-\x19]", text)
    return bool(is_packed) or text.startswith(("%PDF-", "{\\rtf"))


def is_own_report(text: str) -> bool:
    """An earlier trace, audit or packet repeats the document's numbers, so is no evidence."""
    if text.startswith(PACKET_TITLE):
        return True
    if '"nearest"' in text:
        return bool(re.search(r'"status": ?"\w+",\s*"source": ?[^\n]*,\s*"nearest"', text))
    return "Blind spot: trace shows that" in text


def ordinary(text: str) -> str:
    """Without terminal colours or NULs, and with full-width numbers in ASCII."""
    if "\x1b" in text:
        text = re.sub(r"\x1b\[[\d;?]*[A-Za-z]", "", text)
    if not text.isascii():
        wide = r"[\uff10-\uff19\uff05\uff0b\uff0d]|\uff0e(?=\d)"
        text = re.sub(wide, lambda match: chr(ord(match[0]) - 0xFEE0), text)
        # Elsewhere a full-width comma separates clauses.
        text = re.sub(r"(?<=\d)\uff0c(?=\d{3}(?![\d.]\d|\d))", ",", text)
    return text.replace("\0", " ")


def without_noise(text: str) -> str:
    """Of the same length, so that places in it are places in the original."""
    for clues, pattern in _PATTERNS:
        for clue in clues:
            if clue in text:
                text = re.sub(pattern, _blanked, text)
                break
    return _NUMBERED_FILE.sub(_blanked, _DIGEST.sub(_blanked_digest, text))


def _blanked(match: re.Match[str]) -> str:
    return BLANK * len(match[0])


def _blanked_digest(match: re.Match[str]) -> str:
    is_fraction = match.string[match.start() - 1 : match.start()] == "."
    is_size = re.fullmatch(r"\d+e\d{1,3}|\d+x\d+", match[0]) and not match[0].startswith("0x")
    return match[0] if is_fraction or is_size else _blanked(match)
