"""Values in nested data: JSON, JSON Lines, TOML, and YAML once it is parsed."""

import json
import re
from collections.abc import Iterator
from itertools import count
from typing import Any

from crossjudge.doccheck.numbers.data.values import (
    DEEPEST,
    MOST_NODES,
    UnreadableError,
    Values,
    cell_values,
    is_dated,
    joined,
    labelled,
)
from crossjudge.text.nesting import load_toml

TOO_DEEP = f"it is nested over {DEEPEST} deep, the limit"
_MOST_LABELS = 6
_LONGEST_NUMBER = 400
_ABSENT = ("", "-", "~", "null", "none", "nan", ".nan", "inf", "n/a", "na", "oom", "failed")
_STRING = r'"(?:[^"\\\n]|\\.)*+"?'
_COMMENT = r"(?://|#)[^\n]*|/\*(?:[^*/]|\*(?!/)|/(?!\*))*+\*/"
_TRAILING_COMMA = r",(?=\s*(?:[\]}]|\Z))"


class Digits(str):
    """A number as its file spells it, which no float has rounded."""

    __slots__ = ()


def json_documents(text: str) -> list[tuple[int, Any]]:
    """Each document with its line. Comments and trailing commas are tolerated."""
    try:
        try:
            return list(_documents(text))
        except ValueError:
            return list(_documents(_without(_TRAILING_COMMA, _without(_COMMENT, text))))
    except RecursionError:
        raise UnreadableError(TOO_DEEP) from None
    except ValueError as error:
        raise UnreadableError(f"it is not JSON ({error})") from None


def _without(pattern: str, text: str) -> str:
    """Outside strings, keeping line numbers."""
    return re.sub(f"({_STRING})|{pattern}", lambda m: m[1] or "\n" * m[0].count("\n"), text)


def _documents(text: str) -> Iterator[tuple[int, Any]]:
    seen = count(1)

    def tally() -> None:
        if next(seen) > MOST_NODES:
            raise UnreadableError(f"it holds over {MOST_NODES:,} numbers and records, the limit")

    def tallied(digits: str) -> Digits:
        tally()
        return Digits(digits)

    # Counting takes time, which a short text can be spared.
    number = tallied if len(text) > MOST_NODES else Digits
    decoder = json.JSONDecoder(parse_float=number, parse_int=number, strict=False)
    content = re.compile(r"[^\s\ufeff\x1a\x1e]")
    position, line, counted = 0, 1, 0
    while match := content.search(text, position):
        line += text.count("\n", counted, match.start())
        counted = match.start()
        document, position = decoder.raw_decode(text, counted)
        tally()
        yield line, document


def read_json(text: str, values: Values) -> None:
    documents = json_documents(text)
    for line, document in documents:
        read_tree(document, f"[line {line}]" if len(documents) > 1 else "", values)


def read_toml(text: str, values: Values) -> None:
    try:
        tree = load_toml(text, DEEPEST, parse_float=lambda digits: digits.replace("_", ""))
    except RecursionError:
        raise UnreadableError(TOO_DEEP) from None
    except ValueError as error:
        raise UnreadableError(f"it is not TOML ({error})") from None
    read_tree(tree, "", values)


def read_tree(node: Any, field: str, values: Values, depth: int = 0) -> None:
    if depth > DEEPEST:
        raise UnreadableError(TOO_DEEP)
    if type(node) is Digits:
        if len(node) < _LONGEST_NUMBER:
            values.add(field, str(node))
    elif isinstance(node, dict):
        for label in _labels(node, is_row=field.endswith("]")):
            field = labelled(field, label)
        for key, child in node.items():
            if not is_dated(key) or isinstance(child, dict | list):
                read_tree(child, joined(field, key), values, depth + 1)
    elif isinstance(node, list):
        for index, child in enumerate(node):
            read_tree(child, joined(field, f"[{index}]"), values, depth + 1)
    elif node is None or isinstance(node, float) or (type(node) is str and node.lower() in _ABSENT):
        values.lack(field)
    elif isinstance(node, str):
        for value in cell_values(node):
            values.add(field, value)
    elif type(node) is int and node.bit_length() < 1000:
        values.add(field, str(node))


def _labels(record: dict[str, Any], is_row: bool) -> list[str]:
    """What names a record: its short strings, or else a row's first whole number."""
    labels = [
        value
        for value in record.values()
        if type(value) is str and 0 < len(value) <= 80 and not cell_values(value)
    ]
    if is_row and len(record) > 1:
        key, first = next(iter(record.items()))
        if isinstance(first, str) and first.isdecimal():
            labels.insert(0, f"{key} {first}")
    return labels[:_MOST_LABELS]
