"""What one step's seat was shown, and what the run held that it was not.

Nothing here is declared by a protocol: each text is looked for in the requests that were logged.
"""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, Literal

from crossjudge.api.runs import exchanges_in
from crossjudge.engine.seal import start_of
from crossjudge.ledger.events import NodeFinished, payload_as
from crossjudge.ledger.log import RunLog
from crossjudge.reports.html import drawn
from crossjudge.reports.listings import exchanges_document
from crossjudge.state.base import Json
from crossjudge.state.errors import UsageError
from crossjudge.state.runs import RunStart
from crossjudge.state.seats import Seat

Share = Literal["all", "part", "none"]

# A shorter text, such as a severity, says nothing of where it came from.
_FEWEST_WORDS = 3
_PHRASE_WORDS, _MOST_PHRASES = 6, 8
_FILE_NAMES = ("path", "name", "source")
_ESCAPE_OR_WORD = re.compile(r"\\[nrt]|(\w+)")


class _Sent:
    """All that one step's requests held."""

    def __init__(self, requests: list[Json], start: RunStart) -> None:
        messages = (m for each in requests for m in each["messages"] if m["role"] != "assistant")
        self.view = {name: v for each in requests for name, v in each["view"].items() if v}
        texts = list(dict.fromkeys(message["content"] for message in messages))
        self.words = _spaced(" ".join(texts))
        self._later = _spaced(" ".join(texts[len(requests[0]["messages"]) :]))
        # What the subject or a template also says, such as a quote, is no seat's own.
        given = (text for _, text in _texts(start.input, ""))
        self._common = _spaced(" ".join([*given, *start.templates.values()]))

    def share_of_input(self, text: str) -> Share:
        if self._holds_each_line(text):
            return "all"
        words = _spaced(text)
        # A large subject is shown in parts, a claim a sub-claim at a time, and a file on request.
        if any(phrase in self._later for phrase in _phrases(text)):
            return "part"
        shown = (phrase for _, piece in _texts(self.view, "") for phrase in _phrases(piece))
        return "part" if any(phrase in words for phrase in shown) else "none"

    def share_of_reply(self, text: str) -> Share | None:
        """By phrases, since a text may be shown with its author's name taken out."""
        if not (own := [phrase for phrase in _phrases(text) if phrase not in self._common]):
            return None
        return "all" if 2 * sum(phrase in self.words for phrase in own) >= len(own) else "none"

    def share_of_name(self, seat: Seat) -> Share:
        names = map(_spaced, (seat.name, seat.label))
        return "all" if any(n in self.words and n not in self._common for n in names) else "none"

    def _holds_each_line(self, text: str) -> bool:
        """In order, but not end to end, since lines may be shown with their numbers."""
        at = 0
        for line in filter(str.strip, map(_spaced, text.split("\n"))):
            if (at := self.words.find(line, at)) < 0:
                return False
            at += len(line) - 1
        return True


def step_view_of(log: RunLog, step: str, seq: int | None) -> Json:
    log = log.as_of(seq)
    exchanges = [each for each in exchanges_in(log, step) if each["step"] == step]
    if not (requests := [each["request"] for each in exchanges if each["kind"] == "model"]):
        raise UsageError(f"Step {step} has asked no seat.", "Choose another step.")
    sent = _Sent(requests, start_of(log))
    shares: dict[tuple[str, str], set[Share]] = {}
    for source, name, share in _material(log, step, requests[0]["seat"], sent):
        shares.setdefault((source, name), set()).add(share)
    return {
        **{key: requests[0][key] for key in ("seat", "model", "family")},
        "step": step,
        "view": sent.view,
        "material": [
            {"source": source, "name": name, "shown": each.pop() if len(each) == 1 else "part"}
            for (source, name), each in shares.items()
        ],
        "exchanges": drawn(exchanges_document(exchanges)),
    }


def _material(log: RunLog, step: str, seat: str, sent: _Sent) -> Iterator[tuple[str, str, Share]]:
    start = start_of(log)
    for name, text in _given(start.input):
        if _phrases(text) or "\n" in text:
            yield "The run's input", name, sent.share_of_input(text)
    calls = [*log.attempts("model")]
    asked_at = max(call.intent.seq for call in calls if call.intent.step == step)
    ends = [event for event in log.last_pass if event.type == "node_finished"]
    # Code that runs before any seat has findings of its own. Later code only repeats the seats'.
    first_call = min(call.intent.seq for call in calls)
    before = {event.step for event in ends if event.seq < first_call}
    others = ({call.intent.step for call in calls} | before) - {step}
    # A reply that came later can only happen to say the same.
    earlier = before | {c.intent.step for c in calls if c.result and c.result.seq < asked_at}
    for event in ends:
        if event.step in others:
            for name, text in _texts(log.unpack(payload_as(NodeFinished, event).delta), ""):
                if share := sent.share_of_reply(text):
                    source, name = f"From {event.step}", name.replace("_", " ")
                    yield source, name, share if event.step in earlier else "none"
    for other in start.seats:
        if other.name != seat:
            yield "The other seats", f"the name of {other.name}", sent.share_of_name(other)


def _given(input: Json) -> Iterator[tuple[str, str]]:
    """Each text and each file. JSON in a string is there for code, not for a reader."""
    for name, value in input.items():
        if isinstance(value, str) and not (value.startswith(("{", "[")) and _is_json(value)):
            yield name, value
        for file in value if isinstance(value, list) else ():
            if isinstance(file, dict) and isinstance(file.get("text"), str):
                yield next(filter(None, map(file.get, _FILE_NAMES)), name), file["text"]


def _is_json(text: str) -> bool:
    with suppress(ValueError, RecursionError):
        return bool(json.loads(text))
    return False


def _texts(value: Any, name: str) -> Iterator[tuple[str, str]]:
    if isinstance(value, str):
        yield name, value
    elif isinstance(value, dict):
        for key, inner in value.items():
            yield from _texts(inner, key)
    elif isinstance(value, list):
        for inner in value:
            yield from _texts(inner, name)


def _phrases(text: str) -> list[str]:
    """A few runs of words, spread over the text."""
    words = _spaced(text).split()
    if len(words) < _FEWEST_WORDS or " " not in text:
        return []
    starts = range(max(1, len(words) - _PHRASE_WORDS + 1))
    sampled = starts[:: max(1, len(starts) // _MOST_PHRASES)]
    return [f" {' '.join(words[at : at + _PHRASE_WORDS])} " for at in sampled]


def _spaced(text: str) -> str:
    """The words alone, so that a text reads the same inside JSON."""
    return f" {' '.join(filter(None, _ESCAPE_OR_WORD.findall(text.casefold())))} "
