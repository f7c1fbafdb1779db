"""A full-text index of passages, in memory. Text and queries are split into words alike."""

import re
import sqlite3
import unicodedata
from collections import Counter
from collections.abc import Iterator, Mapping
from itertools import pairwise

from crossjudge.providers.evidence.documents import Document
from crossjudge.state.claim import EvidenceError, Hit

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

# So that one long file does not hide the others.
_FIRST_FROM_A_FILE = 3
_CANDIDATES = 200


class Index:
    """For one thread at a time."""

    def __init__(self, documents: Mapping[str, Document]) -> None:
        self._documents = documents
        self._spans: list[tuple[str, int, int]] = []
        self._database = sqlite3.connect(":memory:", check_same_thread=False)
        try:
            self._database.execute(
                "create virtual table passages using fts5"
                "(body, name, content='', tokenize='porter unicode61 remove_diacritics 2')"
            )
        except sqlite3.Error as error:
            raise EvidenceError(
                f"The evidence cannot be indexed: {error}.",
                "Use a Python whose SQLite is 3.27 or later and has FTS5.",
            ) from None
        for location, document in documents.items():
            self._add(location, document)

    def __del__(self) -> None:
        self._database.close()

    def search(self, query: str, limit: int) -> list[Hit]:
        if limit < 1 or not (expression := _match_expression(query)):
            return []
        rows = self._database.execute(
            "select rowid from passages where passages match ?"
            " order by bm25(passages, 1, 0.5), rowid limit ?",
            [expression, max(limit, _CANDIDATES)],
        )
        taken: Counter[str] = Counter()
        first: list[Hit] = []
        later: list[Hit] = []
        for (row,) in rows.fetchall():
            location, start, end = self._spans[row]
            document = self._documents[location]
            snippet = document.text[start:end].strip()
            taken[location] += 1
            hits = first if taken[location] <= _FIRST_FROM_A_FILE else later
            hits.append(Hit(location=location, title=document.title, snippet=snippet))
        return (first + later)[:limit]

    def _add(self, location: str, document: Document) -> None:
        name = _indexed(f"{document.title} {location.rpartition('/')[2]}")
        for start, end in passages(document.text):
            if body := _indexed(document.text[start:end]):
                self._database.execute(
                    "insert into passages(rowid, body, name) values (?, ?, ?)",
                    [len(self._spans), body, name],
                )
                self._spans.append((location, start, end))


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


def _indexed(text: str) -> str:
    """The words in order, then the other spellings of `maxTokens`, `1,000` and broken words."""
    text = _JSON_ESCAPE.sub(lambda escape: chr(int(escape[1], 16)), text)
    text = unicodedata.normalize("NFKC", text)
    words = _WORD.findall(text)
    humped = [split for word in words if (split := _HUMP.sub(" ", word)) != word]
    mended = map("".join, _HYPHENATED.findall(text))
    return " ".join([*words, *humped, *mended, *_plain_numbers(text)]).casefold()


def _match_expression(query: str) -> str:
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
