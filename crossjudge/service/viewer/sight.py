"""What one step's seat was shown, and what the run held that it was not.

Nothing here is declared by a protocol: each text is looked for in the requests that were logged.
"""

import re
from collections.abc import Iterable, Iterator
from typing import Any

from crossjudge.api.inspecting import exchanges_in
from crossjudge.graphs.records import start_of
from crossjudge.ledger.log import RunLog
from crossjudge.reports.html import drawn
from crossjudge.reports.inspection import exchanges_document
from crossjudge.service.viewer.moments import as_of
from crossjudge.state.base import Json
from crossjudge.state.errors import UsageError

# A shorter text, such as a severity, says nothing of where it came from.
_FEWEST_WORDS = 3
_PHRASE_WORDS, _MOST_PHRASES = 6, 8
_ESCAPE_OR_WORD = re.compile(r"\\[nrt]|(\w+)")


def sight_of(log: RunLog, step: str, seq: int | None) -> Json:
    log = as_of(log, seq)
    exchanges = [each for each in exchanges_in(log, step) if each["step"] == step]
    if not (requests := [each["request"] for each in exchanges if each["kind"] == "model"]):
        raise UsageError(f"Step {step} has asked no seat.", "Choose another step.")
    start, first = start_of(log), requests[0]
    messages = (m for request in requests for m in request["messages"] if m["role"] != "assistant")
    sent = _spaced(" ".join(dict.fromkeys(message["content"] for message in messages)))
    given = {name: text for name, text in start.input.items() if isinstance(text, str)}
    common = _spaced(" ".join([*given.values(), *start.templates.values()]))
    rows = [*_rows("The run's input", given.items(), sent, "")]
    for source, texts in _said_by_others(log, step):
        rows += _rows(source, texts, sent, common)
    for seat in start.seats:
        if seat.name != first["seat"]:
            # A name that is also a word of the subject or the task gives nothing away.
            names = [_spaced(name) for name in (seat.name, seat.label)]
            named = any(name in sent and name not in common for name in names)
            rows.append(_row("The other seats", f"the name of {seat.name}", int(named), 1))
    views = {name: value for each in requests for name, value in each["view"].items() if value}
    return {
        **{key: first[key] for key in ("seat", "model", "family")},
        "step": step,
        "view": views,
        "material": rows,
        "exchanges": drawn(exchanges_document(exchanges)),
    }


def _said_by_others(log: RunLog, step: str) -> Iterator[tuple[str, Iterable[tuple[str, str]]]]:
    asked = {attempt.intent.step for attempt in log.attempts("model")} - {step}
    for event in log.last_pass:
        if event.type == "node_finished" and event.step in asked:
            yield f"From {event.step}", _texts(log.unpack(event.data["delta"]), "")


def _texts(value: Any, name: str) -> Iterator[tuple[str, str]]:
    if isinstance(value, str):
        yield name, value
    elif isinstance(value, dict):
        for key, inner in value.items():
            yield from _texts(inner, key)
    elif isinstance(value, list):
        for inner in value:
            yield from _texts(inner, name)


def _rows(source: str, texts: Iterable[tuple[str, str]], sent: str, common: str) -> Iterator[Json]:
    """Text that is also in `common`, such as a quote from the subject, is no one's own."""
    found: dict[str, list[bool]] = {}
    for name, text in texts:
        words = _spaced(text).split()
        if len(words) >= _FEWEST_WORDS and " " in text and _spaced(text) not in common:
            found.setdefault(name, []).append(_occurs(words, sent))
    return (_row(source, name, sum(each), len(each)) for name, each in found.items())


def _row(source: str, name: str, shown: int, count: int) -> Json:
    return {"source": source, "name": name.replace("_", " "), "shown": shown, "count": count}


def _occurs(words: list[str], sent: str) -> bool:
    """By phrases, since a text may be shown in part, or with its author's name taken out."""
    starts = range(max(1, len(words) - _PHRASE_WORDS + 1))
    sampled = starts[:: max(1, len(starts) // _MOST_PHRASES)]
    return any(f" {' '.join(words[at : at + _PHRASE_WORDS])} " in sent for at in sampled)


def _spaced(text: str) -> str:
    """The words alone, so that a text reads the same inside JSON."""
    return f" {' '.join(filter(None, _ESCAPE_OR_WORD.findall(text.casefold())))} "
