"""The allow file: numbers that need no evidence, each with its reason."""

import re
from collections.abc import Sequence
from decimal import Decimal
from fnmatch import fnmatchcase

from crossjudge.doccheck.numbers.numerals import spelt_numbers
from crossjudge.doccheck.numbers.records import Allowance, Caution
from crossjudge.state.errors import UsageError

_NUMBER = r"[-+\u2212~$€£]{0,2}\.?\d[\d.,]*(?:[eE][-+]?\d+)?(?:%|[A-Za-z\u00d7]{0,3})"
_ENTRY = rf'(?:(?!{_NUMBER}(?:\s|$))("[^"]+"|[^"\s]+)\s+)?({_NUMBER}|"[^"]+")(?:\s+(.*))?'


def read_allowances(
    text: str, file: str, document_names: Sequence[str]
) -> tuple[list[Allowance], list[Caution]]:
    """The entries that apply to a document, which a glob may match by any of its names."""
    allowances, warnings = [], []
    for number, line in enumerate(text.split("\n"), 1):
        if not (line := re.sub(r"(?:^|\s)#(?!\d).*|^\s*#.*", "", line).strip()):
            continue
        place = f"{file}:{number}"
        match = re.fullmatch(_ENTRY, line)
        if not match:
            raise UsageError(f"{place} names no number.", "Write: [DOCUMENT_GLOB] NUMBER REASON.")
        glob, written, reason = (part.strip('"') for part in match.groups(""))
        if not re.search(r"\w", reason):
            raise UsageError(f"{place} allows {written} with no reason.", "Add one after it.")
        if not glob:
            message = f"{place} allows {written} in every document. Put a glob before it."
            warnings.append(Caution("allow_without_glob", message))
        globs = (glob.removeprefix("./"), glob.removeprefix("**/"))
        if not glob or any(fnmatchcase(name, each) for name in document_names for each in globs):
            allowances.append(Allowance(written, reason, place))
    return allowances, warnings


def allow_key(written: str) -> str:
    """`1,200` and `1200` are one entry, and `5` and `5.0` are two."""
    numbers = list(spelt_numbers(written))
    if len(numbers) != 1:
        return " ".join(written.lower().split())
    return str(Decimal(numbers[0].decimal)) + "%" * numbers[0].percent
