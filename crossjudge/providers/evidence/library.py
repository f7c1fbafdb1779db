"""The user's own files, as a source that a judge can search and open."""

from __future__ import annotations

import os
import posixpath
import re
import threading
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import unquote

from crossjudge.providers.evidence.shelf import Shelf
from crossjudge.state.evidence import EvidenceError, Hit, Page

if TYPE_CHECKING:
    from crossjudge.providers.evidence.index import Index

_FILE_SCHEME = re.compile(r"^file:(?://(?:localhost(?=/))?)?(?:/(?=[a-z]:))?", re.IGNORECASE)
_PLACE_IN_FILE = re.compile(r"#[^#]*$|:\d+(?:[:-]\d+)?$")


class Library:
    """Safe to use from several threads. Files are read once, at the first use.

    Relative `paths` are taken from `folder`. `texts` are more files, each a name and its
    content. Every method may raise EvidenceError.
    """

    def __init__(
        self, paths: Sequence[Path], folder: Path, texts: Sequence[tuple[str, str]] = ()
    ) -> None:
        self._texts = texts
        self._paths = tuple(paths)
        self._folder = folder.absolute()
        self._lock = threading.Lock()
        self._shelved: Shelf | EvidenceError | None = None
        self._index: Index | None = None

    def locations(self) -> list[str]:
        return sorted(self._shelf().documents)

    def unreadable(self) -> list[tuple[str, str]]:
        """Each location with why. A PDF that was read in part is here and in `locations`."""
        return sorted(self._shelf().gaps.items())

    def search(self, query: str, limit: int = 8) -> list[Hit]:
        from crossjudge.providers.evidence.index import Index

        documents = self._shelf().documents
        with self._lock:
            self._index = self._index or Index(documents)
            return self._index.search(query, limit)

    def open(self, location: str) -> Page | None:
        """None unless it names one of the library's files. Nothing more is read from disk."""
        documents = self._shelf().documents
        spellings = list(self._spellings(location))
        found = [spelling for spelling in spellings if spelling in documents][:1]
        if not found:
            endings = tuple(f"/{spelling}" for spelling in spellings)
            found = [known for known in documents if known.endswith(endings)]
        if len(found) != 1:
            return None
        return Page(location=found[0], text=documents[found[0]].text, final_location=found[0])

    def _spellings(self, location: str) -> Iterator[str]:
        yield location
        bare = _FILE_SCHEME.sub("", location.strip()).replace("\\", "/")
        for whole in (bare, _PLACE_IN_FILE.sub("", bare)):
            for name in (whole, unquote(whole)):
                yield posixpath.normpath(name)
                with suppress(OSError, ValueError):
                    path = self._folder / name
                    yield self._shelf().location_of(Path(os.path.realpath(path.parent), path.name))

    def _shelf(self) -> Shelf:
        with self._lock:
            if self._shelved is None:
                try:
                    self._shelved = Shelf(self._paths, self._folder, self._texts)
                except EvidenceError as error:
                    self._shelved = error
        if isinstance(self._shelved, EvidenceError):
            raise EvidenceError(self._shelved.cause, self._shelved.cure)
        return self._shelved
