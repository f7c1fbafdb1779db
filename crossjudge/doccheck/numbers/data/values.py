"""Collecting one source's values, within limits."""

import math
import re
from collections.abc import Callable

from crossjudge.doccheck.numbers.noise import ordinary, without_noise
from crossjudge.doccheck.numbers.numerals import ANY_DASH, spelt_numbers
from crossjudge.doccheck.numbers.records import FIELD_SEPARATOR
from crossjudge.doccheck.numbers.units import CURRENCY_CODES, CURRENCY_SIGNS, WORD_POWERS
from crossjudge.text.encoding import well_formed

MOST_VALUES = 2_000_000
# Of one file, whether or not they are values. Each is held in memory before any is counted.
MOST_NODES = 2 * MOST_VALUES
MOST_CELLS = 10_000_000
DEEPEST = 100
TOO_MANY_CELLS = f"it spans over {MOST_CELLS:,} cells, the limit"
_LONGEST_PART = 80
_PLAIN = re.compile(r"-?\d{1,100}(?:\.\d{1,200})?(?:[eE][-+]?\d{1,3})?")


class UnreadableError(Exception):
    """Says why, in words that follow "cannot be read:"."""


class Values:
    def __init__(self, room: int = MOST_VALUES, hidden: Callable[[str], str] = str) -> None:
        # Applied before parsing, since a secret is known by the words around it.
        self.hidden = hidden
        self.fields: list[str] = []
        self.values: list[str] = []
        self.gaps: list[str] = []
        self.warnings: list[tuple[str, str]] = []
        self._room = room

    def add(self, field: str, value: str) -> None:
        if len(self.values) >= self._room:
            raise UnreadableError(f"it takes the evidence past {MOST_VALUES:,} values, the limit")
        if math.isfinite(float(value.rstrip("%"))):
            self.fields.append(field)
            self.values.append(value)

    def lack(self, field: str) -> None:
        if len(self.gaps) < self._room:
            self.gaps.append(field)

    def warn(self, code: str, message: str) -> None:
        self.warnings.append((code, well_formed(message)))


def joined(field: str, part: str) -> str:
    if not (part.isascii() and part.isprintable()):
        part = well_formed(" ".join(part.split()))
    return f"{field}{FIELD_SEPARATOR}{part[:_LONGEST_PART]}" if field else part[:_LONGEST_PART]


def labelled(field: str, label: str) -> str:
    return joined(field, f"({label.strip()[: _LONGEST_PART - 2]})")


def is_dated(key: str) -> bool:
    """Whether a key says that its value is a date or a version, even if it looks like a number."""
    return key.lower().endswith(("date", "timestamp", "version", "_at")) and bool(
        re.search(r"(?i)(?:^|[\W_])(?:date|timestamp|version)$|ed_at$", key)
    )


def cell_values(text: str, commas: bool = False) -> list[str]:
    """The values of a cell or string that holds only numbers and units, as in `$3.70 ± 0.2`."""
    text = text.strip()
    if not commas and _PLAIN.fullmatch(text):
        return [text]
    if len(text) > 200 or not re.search(r"\d", text):
        return []
    text = re.sub(r"^=?\"(.*)\"$|^'", r"\1", ordinary(text))
    currency = rf"(?i:{'|'.join(sorted(CURRENCY_CODES))})\b|[A-Z]{{0,2}}[{CURRENCY_SIGNS}]"
    text = re.sub(rf"^([(+{ANY_DASH}]?)\s*(?:{currency})\s*", r"\1$", text)
    # Accountants write a negative as (12.5) or 12.5-.
    text = re.sub(r"^\((\$?[\d.,\s']+[^\d()]{0,4})\)$|^([\d.,]+)-$", r"-\1\2", text)
    if not re.match(rf"[\[(~≈+${ANY_DASH}\s]*[.,]?\d", text):
        return []
    text = without_noise(re.sub(r"^([-+]?),(?=\d)", r"\g<1>0,", text))
    text = re.sub(r"(?<![\d.,])\d{1,3}(?: \d{3})+(?!\d)", lambda m: m[0].replace(" ", "_"), text)
    numbers = list(spelt_numbers(text, commas))
    if len(re.findall(r"[^\W\d_]{2,}", text)) > 3 or any(n.unit in _ORDINALS for n in numbers):
        return []
    return [stored(number.decimal, number.percent, text[number.end :]) for number in numbers]


_ORDINALS = ("st", "nd", "rd", "th")


def stored(decimal: str, percent: bool, after: str) -> str:
    """A number as the pool holds it, given the text that follows it."""
    following = after[:12].lstrip()
    word = following.partition(" ")[0].rstrip(".,").lower()
    if word in WORD_POWERS and "e" not in decimal:
        return f"{decimal}e{WORD_POWERS[word]}"
    return decimal + "%" * (percent or following.startswith("%"))
