"""Token estimates that need no tokenizer, since each family has its own."""

import re

_PIECE = re.compile(r"\w+|[^\w\s]+")


def most_tokens(text: str) -> int:
    """A cautious count, for deciding what fits and what a call may cost."""
    return len(text.encode()) // 3 + 1


def fewest_tokens(text: str) -> int:
    """A count that no tokenizer goes under, for noticing that a prompt was cut."""
    pieces = sum(1 for _ in _PIECE.finditer(text))
    return int(min(pieces, len(text) / 4) * 0.6)
