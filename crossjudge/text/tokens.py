"""Token estimates that need no tokenizer, since each family has its own."""

import re

_BYTES_PER_TOKEN = 3
_PIECE = re.compile(r"\w+|[^\w\s]+")


def most_tokens(text: str) -> int:
    """A cautious count, for deciding what fits and what a call may cost."""
    return len(text.encode()) // _BYTES_PER_TOKEN + 1


def bytes_within(tokens: int) -> int:
    """The longest text that `most_tokens` counts as no more than `tokens`."""
    return tokens * _BYTES_PER_TOKEN - 1


def fewest_tokens(text: str) -> int:
    """A count that no tokenizer goes under, for noticing that a prompt was cut."""
    pieces = sum(1 for _ in _PIECE.finditer(text))
    return int(min(pieces, len(text) / 4) * 0.6)
