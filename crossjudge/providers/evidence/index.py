"""A full-text index of passages, in memory."""

import sqlite3
from collections import Counter
from collections.abc import Mapping

from sqlite_utils import Database

from crossjudge.providers.evidence.documents import Document
from crossjudge.providers.evidence.terms import indexed, match_expression, passages
from crossjudge.state.evidence import EvidenceError, Hit

# So that one long file does not hide the others.
_FIRST_FROM_A_FILE = 3
_CANDIDATES = 200


class Index:
    """For one thread at a time."""

    def __init__(self, documents: Mapping[str, Document]) -> None:
        self._documents = documents
        self._spans: list[tuple[str, int, int]] = []
        connection = sqlite3.connect(":memory:", check_same_thread=False)
        self._database = Database(connection, execute_plugins=False)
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
        if limit < 1 or not (expression := match_expression(query)):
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
        name = indexed(f"{document.title} {location.rpartition('/')[2]}")
        for start, end in passages(document.text):
            if body := indexed(document.text[start:end]):
                self._database.conn.execute(
                    "insert into passages(rowid, body, name) values (?, ?, ?)",
                    [len(self._spans), body, name],
                )
                self._spans.append((location, start, end))
