"""Reading a place as a seat cites it, and holding it against the source."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from crossjudge.state.challenge import Place
from crossjudge.state.findings import Draft
from crossjudge.text.quotes import FileText, find_quote, ground

_LONGEST = 1000
_NUMBERED = re.compile(
    r"(?P<path>.*?)(?::\s?L?|#L|[,:]?\s*\(?\blines?\s+|^L)(?P<line>\d{1,9})\b", re.I
)
_NAMED = re.compile(r"(?P<path>[^\s:#,]+)[\s:#,§>(]*(?P<words>.*)", re.DOTALL)
_LABEL = re.compile(r"^[\s#§]*(?:(?:section|heading)\b\s*)?", re.IGNORECASE)


class Reading(NamedTuple):
    # Empty for the target itself.
    path: str
    line: int | None = None
    # A heading, a name or a phrase.
    words: str = ""


def readings_of(reference: str) -> Iterator[Reading]:
    """Likeliest first. The first whose file exists is the one meant."""
    text = reference[:_LONGEST].replace("`", "").strip()
    if numbered := _NUMBERED.match(text):
        path, line = numbered["path"].strip(), int(numbered["line"])
        yield Reading(path, line)
        if " " in path:
            words = path.split()
            yield from (Reading(word.strip("(,:"), line) for word in (words[-1], words[0]))
        return
    yield Reading(text)
    if named := _NAMED.match(text):
        yield Reading(named["path"], words=named["words"])
    if not (named and re.search(r"/|\.[A-Za-z]\w{0,5}$", named["path"])):
        yield Reading("", words=text)


def placed(reference: str, quote: str | None, reading: Reading, file: FileText | None) -> Place:
    """A file that is cited as a whole is grounded, with no line."""
    line, sought = reading.line, quote
    words = _LABEL.sub("", reading.words).strip("\"'“”() ")
    if file and line is None and not quote and words:
        folded = {number: text.casefold() for number, text in file.new.items()}
        starts = [span.start for span in find_quote(words.casefold(), folded)]
        starts += [n for n, text in folded.items() if text.strip("# ") == words.casefold()]
        headings = [number for number in starts if folded[number].startswith("#")]
        line, sought = (min(headings or starts), None) if starts else (None, words)
    as_a_whole = file is not None and line is None and not sought
    # Only the place and the quote matter to `ground`.
    cited = {"path": reading.path, "line": line or 0, "quote": sought, "title": reference}
    held = ground(Draft(**cited, severity="minor", category="bug", rationale=""), file)  # type: ignore[arg-type]
    return Place(
        reference=reference,
        path=held.path,
        line=held.line or None,
        quote=quote,
        grounded=held.grounded or as_a_whole,
        grounding=None if as_a_whole or (held.grounded and not line) else held.grounding,
        side=held.side,
        excerpt=held.excerpt,
        fingerprint=held.fingerprint,
    )
