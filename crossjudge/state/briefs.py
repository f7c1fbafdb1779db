"""A reader's brief, what is wrong with it, and the packet that carries it."""

from typing import Literal

from crossjudge.state.base import Frozen

Mechanism = Literal[
    "answer-in-the-request",
    "conclusion-stated",
    "polarity-steering",
    "social-pressure",
    "scope-narrowing",
    "authorship-leak",
]


class Phrase(Frozen):
    """Words that tell a reader what to conclude."""

    mechanism: Mechanism
    line: int
    text: str
    advice: str


class LintResult(Frozen):
    phrases: tuple[Phrase, ...]


class PacketFile(Frozen):
    role: Literal["document", "data"]
    # The end of its path: enough to tell it from the others.
    name: str
    # As the reader sees it. A text file keeps its line numbers.
    text: str
    masked_lines: tuple[int, ...] = ()


class Packet(Frozen):
    text: str
    # Both are of the text in UTF-8.
    sha256: str
    size: int
    unmasked_sha256: str
    brief: str
    files: tuple[PacketFile, ...]
    # Where each file was read from.
    paths: tuple[str, ...]
    # What the reader does not get, and why. The text says so too.
    left_out: tuple[str, ...] = ()
