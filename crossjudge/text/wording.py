"""Counts and lists as a message words them, and the fence around outside text in a prompt."""

import hashlib
from collections.abc import Mapping, Sequence


def plural(count: int, noun: str, many: str = "") -> str:
    return f"{count:,} {noun if count == 1 else many or noun + 's'}"


def listed(names: Sequence[str], most: int = 5) -> str:
    more = f" and {len(names) - most} more" if len(names) > most else ""
    return ", ".join(names[:most]) + more


def tallied(counts: Mapping[str, int]) -> str:
    return ", ".join(f"{count} {name}" for name, count in counts.items() if count)


def fenced(label: str, text: str) -> tuple[str, str, str]:
    """The delimiters come from the text's own hash, so the text cannot hold them."""
    mark = f"{label}-{hashlib.sha256(text.encode()).hexdigest()[:20]}"
    closing_break = "" if text.endswith("\n") else "\n"
    return f"<<<{mark}\n", text, f"{closing_break}{mark}>>>"
