"""Splitting text into passages and words, the same way for the index and for a query."""

import re
import unicodedata
from collections.abc import Iterator
from itertools import pairwise

LONGEST_PASSAGE = 1000
_MOST_PHRASES = 100
_LONGEST_QUERY = 4000

# Scripts with no spaces between words: Thai, Lao, kana, Han, and Hangul with its particles.
_UNSPACED = "\u0e01-\u0eff\u3041-\u30ff\u3400-\u9fff\uac00-\ud7a3\U00020000-\U000323af"
_UNSPACED_RUN = re.compile(f"([{_UNSPACED}]+)")
_WORD = re.compile(rf"[{_UNSPACED}]|\d+|[^\W\d_{_UNSPACED}]+")
_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
_GROUPED_NUMBER = re.compile(r"(?<![\d.,])\d{1,3}(?:[,_']\d{3})+(?!\d)")
_HYPHENATED = re.compile(r"\b([^\W\d_]{1,30})-\n([^\W\d_]+)")
_JSON_ESCAPE = re.compile(r"\\u([0-9a-fA-F]{4})")
_BREAKS = ("\n#", "\n\n", "\n", ". ", "\u3002", " ")
_COMMON = re.compile(
    "a|an|and|are|as|at|be|by|can|do|does|for|from|has|have|how|in|is|it|its|not|of|on|or|s|that"
    "|the|this|to|was|were|what|when|which|who|why|will|with"
)


def passages(text: str) -> Iterator[tuple[int, int]]:
    """Spans that cover the text, each ending at the largest break that is near."""
    start = 0
    while start < len(text):
        end = min(start + LONGEST_PASSAGE, len(text))
        if end < len(text):
            cuts = (text.rfind(mark, start + LONGEST_PASSAGE // 3, end) for mark in _BREAKS)
            end = next((cut + 1 for cut in cuts if cut >= 0), end)
        yield start, end
        start = end


def indexed(text: str) -> str:
    """The words in order, then the other spellings of `maxTokens`, `1,000` and broken words."""
    text = _JSON_ESCAPE.sub(lambda escape: chr(int(escape[1], 16)), text)
    text = unicodedata.normalize("NFKC", text)
    words = _WORD.findall(text)
    humped = [split for word in words if (split := _HUMP.sub(" ", word)) != word]
    mended = map("".join, _HYPHENATED.findall(text))
    return " ".join([*words, *humped, *mended, *_plain_numbers(text)]).casefold()


def match_expression(query: str) -> str:
    """Quoted phrases joined by OR. They hold only letters and digits, so none is FTS syntax."""
    query = unicodedata.normalize("NFKC", query[:_LONGEST_QUERY])
    found = (phrase.casefold() for chunk in query.split() for phrase in _phrases(chunk))
    phrases = list(dict.fromkeys(filter(None, found)))
    telling = [phrase for phrase in phrases if not _COMMON.fullmatch(phrase)] or phrases
    return " OR ".join(f'"{phrase}"' for phrase in telling[:_MOST_PHRASES])


def _phrases(chunk: str) -> Iterator[str]:
    for piece in _UNSPACED_RUN.split(chunk):
        words = _WORD.findall(piece)
        # The whole of `max_tokens` or `3.11` ranks above its parts.
        yield " ".join(words)
        if _UNSPACED_RUN.match(piece):
            yield from map(" ".join, pairwise(words))
        elif numbers := _plain_numbers(piece):
            yield from numbers
        else:
            yield from words
            yield from (_HUMP.sub(" ", word) for word in words)


def _plain_numbers(text: str) -> list[str]:
    return [re.sub(r"\D", "", number) for number in _GROUPED_NUMBER.findall(text)]
