"""How a cue is written.

A cue is a regular expression over a sentence's plain words. `<NAME>` is a class from the
vocabulary, and `~3` is up to three words without a pause. Every repeat is bounded.
"""

from typing import Literal, NamedTuple


class Cue(NamedTuple):
    # An order counts where a command can begin, a statement where it is asserted, and a mention
    # anywhere.
    kind: Literal["order", "statement", "mention"]
    pattern: str
    # Makes the cue innocent, if the words from its start to the end of the sentence hold it.
    unless: str = ""


def order(pattern: str, unless: str = "") -> Cue:
    return Cue("order", pattern, unless)


def statement(pattern: str, unless: str = "") -> Cue:
    return Cue("statement", pattern, unless)


def mention(pattern: str, unless: str = "") -> Cue:
    return Cue("mention", pattern, unless)
