"""Quantities in words, which no stored value can confirm."""

import re
from collections.abc import Iterator

from crossjudge.doccheck.numbers.units import vocabulary

_SMALL = "one two three four five six seven eight nine ten"
_TEENS = "eleven twelve thirteen fourteen fifteen sixteen seventeen eighteen nineteen"
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_LARGE = "hundred thousand million billion trillion dozen"
_PARTS = "third quarter fourth fifth sixth seventh eighth ninth tenth hundredth"
_MULTIPLES = "twice thrice doubled doubles doubling tripled triples quadrupled halved halves"
_POSITIONS = "first second other top bottom upper lower latter left right each better"
_CLUES = vocabulary(
    f"{_TEENS} {_TENS} {_LARGE} {_PARTS} {_MULTIPLES} half double triple times fold magnitude ten"
    " nearly almost virtually practically majority minority handful most percent out"
)


def _any_of(words: str) -> str:
    return f"(?:{'|'.join(words.split())})"


def _pattern() -> str:
    small, large, parts = _any_of(_SMALL), _any_of(_LARGE), _any_of(_PARTS)
    big = rf"(?:{_any_of(_TENS)}(?:[-\s]{small}\b)?|{_any_of(_TEENS)})"
    cardinal = rf"(?:{big}|{small})"
    # What follows an amount, and never an ordinal: "a third of", but "a third party".
    amount = r"(?=\s*(?:[.,;:)!?]|$)|\s+(?:of|as|the|more|less|fewer|and|to|in|were|was|\w+er)\b)"
    position = "".join(rf"(?<!\b{word}\s)" for word in _POSITIONS.split())
    idiom = r"(?<!think\s)(?<!thought\s)(?<!thinking\s)(?<!thinks\s)(?<!\btwo\s)(?<!\bboth\s)"
    alternatives = (
        rf"{cardinal}\s+(?:out\s+of|in)\s+(?:every\s+)?(?:{big}|ten|five|four|three|a\s+{large})",
        rf"{small}\s+and\s+a\s+half",
        rf"(?!one){small}[-\s]{parts}s",
        rf"one-{parts}|(?:a|one)\s+{parts}{amount}(?!\s+(?:order|layer|paper|number|user|reviewer))",
        rf"{position}(?:one[-\s])?half(?![-\w])(?!\s+(?:precision|life|time|way|past|marathon))",
        rf"(?:{cardinal}|a\s+{large})(?:[-\s]?fold(?![-\s]+(?:cross|CV))|\s+percent)",
        rf"{cardinal}\s+times(?=\s+(?:as|the|more|less|\w+er)\b)",
        rf"(?:an|{small}|several)\s+orders?\s+of\s+magnitude|orders\s+of\s+magnitude",
        rf"{idiom}{_any_of(_MULTIPLES)}(?![-\w])(?!\s+(?:down|as\s+an?|back|up)\b)",
        r"(?:double|triple)(?=\s+(?:the|that|its|their)\b)",
        rf"(?:a|several|a\s+few|{cardinal})(?:\s+{large})+(?:\s+(?:and\s+)?{cardinal}(?:\s+{large})*)*",
        rf"(?:(?:tens|hundreds)\s+of\s+)?(?<!\d\s){large}s",
        big,
        r"(?:nearly|almost|virtually|practically)\s+(?:all|every|none|no|always|never)",
        r"(?:(?:vast|large|overwhelming|small)\s+)?m(?:aj|in)ority(?=\s+of\b)|a\s+handful",
        r"(?<!\bthe\s)most(?=\s+of\b)",
    )
    return rf"(?i)(?<![\w-])(?:{'|'.join(alternatives)})\b"


_PATTERN = _pattern()
_WORD = re.compile(r"[a-z]+")


def quantities_in_words(text: str) -> Iterator[re.Match[str]]:
    lowered = text.lower()
    words = {word.removesuffix("s") for word in _WORD.findall(lowered)}
    if "fold" in lowered or "times" in lowered or "halves" in lowered or words & _CLUES:
        yield from re.finditer(_PATTERN, text)
