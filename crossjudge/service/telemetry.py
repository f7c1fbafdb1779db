"""What the operator sees of runs: log lines, and the model calls that metrics and spans count."""

import logging
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime
from typing import NamedTuple

from crossjudge.ledger.events import (
    EffectEnded,
    EffectRequested,
    Event,
    Sealed,
    payload,
    payload_as,
)
from crossjudge.ledger.journal import Observer
from crossjudge.ledger.log import Attempt
from crossjudge.ledger.usage import usage_of
from crossjudge.state.errors import CrossjudgeError
from crossjudge.state.report import Notice, Usage
from crossjudge.text.secrets import Masker

log = logging.getLogger("crossjudge.service")

Listener = Callable[[Event], None]

_LONGEST_MESSAGE = 2_000
_ENDPOINTS = ("OTEL_EXPORTER_OTLP_ENDPOINT", "OTEL_EXPORTER_OTLP_TRACES_ENDPOINT")


class Call(NamedTuple):
    """A model call, as its two events tell it. It holds no prompt and no reply."""

    step: str
    seat: str
    model: str
    # "ok", or the failure's code.
    status: str
    began: float
    ended: float
    usage: Usage


class Calls:
    """Pairs one pass's intents with their results."""

    def __init__(self) -> None:
        self._open: dict[tuple[object, ...], Event] = {}

    def ended_by(self, event: Event) -> Call | None:
        effect = payload(event)
        if not (isinstance(effect, EffectRequested | EffectEnded) and effect.kind == "model"):
            return None
        key = (event.step, effect.request_hash, effect.occurrence)
        if event.type == "effect_requested":
            self._open[key] = event
            return None
        attempt = Attempt(self._open.pop(key), event)
        if not attempt.asked.is_sent:
            return None
        failure = attempt.value.get("failure")
        return Call(
            step=event.step,
            seat=attempt.seat,
            model=str(attempt.asked.variant["model"]),
            status=failure["code"] if failure else "ok",
            began=moment_of(attempt.intent),
            ended=moment_of(event),
            usage=usage_of([attempt]),
        )


def moment_of(event: Event) -> float:
    return datetime.fromisoformat(event.time).timestamp()


def masked(text: str) -> str:
    return Masker().text(text)[:_LONGEST_MESSAGE]


def describe(error: BaseException) -> str:
    """One line. A traceback could hold a secret."""
    said = str(error) if isinstance(error, CrossjudgeError) else f"{type(error).__name__}: {error}"
    return " ".join(masked(said).split())


@contextmanager
def tracing(*also: Callable[[], Listener]) -> Iterator[Callable[[], Observer]]:
    """Yields what makes an observer for one pass. Each of `also` makes a listener for it."""
    if not any(map(os.environ.get, _ENDPOINTS)):
        yield lambda: _Watcher([make() for make in also])
        return
    from crossjudge.service.spans import exported_spans

    with exported_spans() as spans:
        yield lambda: _Watcher([make() for make in (spans, *also)])


class _Watcher(Observer):
    def __init__(self, listeners: Sequence[Listener]) -> None:
        self._listeners = listeners

    def notice(self, notice: Notice) -> None:
        log.info("%s", masked(str(notice)))

    def event(self, event: Event) -> None:
        for listener in self._listeners:
            listener(event)
        if event.type == "sealed":
            log.info("Run %s: %s", event.run, payload_as(Sealed, event).outcome)
