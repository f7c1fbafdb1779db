"""Reading the files of a library, and noting those that cannot be read."""

import os
import stat
from collections.abc import Sequence
from itertools import islice
from pathlib import Path

from crossjudge.providers.evidence.cleaning import Cleaner
from crossjudge.providers.evidence.documents import (
    LARGEST_DOCUMENT,
    Document,
    UnreadableError,
    read_document,
)
from crossjudge.text.wording import listed

MOST_FILES = 5000
MOST_CHARACTERS = 50_000_000
_MEDIA_TYPES = {
    ".pdf": "application/pdf",
    ".html": "text/html",
    ".htm": "text/html",
    ".xhtml": "text/html",
    ".md": "text/markdown",
    ".markdown": "text/markdown",
    ".mdx": "text/markdown",
}
_NAME_LESS = "Name fewer files, or a smaller folder."
_NAME_ANOTHER = "Check the path, or give a copy as text, Markdown, HTML or a PDF with text."


class Shelf:
    """Reads everything as it is made. Raises EvidenceError."""

    def __init__(
        self, paths: Sequence[Path], folder: Path, texts: Sequence[tuple[str, str]] = ()
    ) -> None:
        self.documents: dict[str, Document] = {}
        self.gaps: dict[str, str] = {}
        self._cleaner = Cleaner()
        self._folder = Path(os.path.realpath(folder))
        self._characters = 0
        self._seen: set[Path] = set()
        found = [self._find(self._folder / path) for path in paths]
        if len({file for _, files in found for file in files}) > MOST_FILES:
            raise self._cleaner.error(f"The evidence has over {MOST_FILES:,} files.", _NAME_LESS)
        for named, files in found:
            for file in files:
                self._read(file)
            self._check(named, files)
        for name, text in texts:
            if (file := self._folder / name) in self._seen:
                raise self._cleaner.error(f"The evidence has {name} already.", "Give another name.")
            self._read(file, text.encode())
            self._check(file, [file])

    def location_of(self, path: Path) -> str:
        inside = path.is_relative_to(self._folder)
        return self._cleaner.text((path.relative_to(self._folder) if inside else path).as_posix())

    def _find(self, named: Path) -> tuple[Path, list[Path]]:
        from crossjudge.providers.evidence.folders import files_in

        try:
            is_folder = stat.S_ISDIR(named.stat().st_mode)
        except (OSError, ValueError) as error:
            cause = f"The evidence {self.location_of(named)} cannot be read: {_why(error)}."
            raise self._cleaner.error(cause, "Check the path.") from None
        if is_folder:
            named = named.resolve()
            return named, list(islice(files_in(named, self._note), MOST_FILES + 1))
        named = named.parent.resolve() / named.name
        return named, [named]

    def _note(self, path: Path, error: Exception) -> None:
        self.gaps[self.location_of(path)] = self._cleaner.line(_why(error))

    def _read(self, file: Path, content: bytes | None = None) -> None:
        if file in self._seen:
            return
        self._seen.add(file)
        location = self.location_of(file)
        try:
            if location in self.documents:
                raise UnreadableError("another file's name reads the same")
            data = _bytes_of(file) if content is None else content
            document = read_document(data, _MEDIA_TYPES.get(file.suffix.lower(), ""))
        except (OSError, UnreadableError) as error:
            self._note(file, error)
            return
        self._characters += len(document.text)
        if self._characters > MOST_CHARACTERS:
            cause = f"The evidence has over {MOST_CHARACTERS:,} characters of text."
            raise self._cleaner.error(cause, _NAME_LESS)
        text = self._cleaner.text(document.text)
        if text.strip():
            title = self._cleaner.line(document.title or file.name)
            self.documents[location] = Document(text, title)
        if document.gap:
            self.gaps[location] = document.gap

    def _check(self, named: Path, files: list[Path]) -> None:
        """What was named must give something, or a slip would pass for a search that found none."""
        locations = [self.location_of(file) for file in files]
        if any(location in self.documents for location in locations):
            return
        name = self.location_of(named)
        why = self.gaps.get(name) or "it has no text"
        if files != [named] and name not in self.gaps:
            failed = [f"{each}: {self.gaps[each]}" for each in locations if each in self.gaps]
            skipped = "hidden, ignored and linked files are skipped"
            why = f"it holds no readable file ({listed(failed, 3) or skipped})"
        raise self._cleaner.error(f"The evidence {name} cannot be read: {why}.", _NAME_ANOTHER)


def _bytes_of(file: Path) -> bytes:
    # Opening a pipe would wait for a writer.
    if not file.is_file():
        raise UnreadableError("it is not a regular file")
    with file.open("rb") as opened:
        data = opened.read(LARGEST_DOCUMENT + 1)
    if len(data) > LARGEST_DOCUMENT:
        raise UnreadableError(f"it is larger than {LARGEST_DOCUMENT // 10**6} MB")
    return data


def _why(error: Exception) -> str:
    return str(getattr(error, "strerror", None) or error)
