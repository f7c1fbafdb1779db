"""What the operator sees of runs: log lines, and the listeners that feed metrics and spans."""

import logging
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from crossjudge.ledger.events import Event, Sealed, payload_as
from crossjudge.ledger.journal import Observer
from crossjudge.state.errors import CrossjudgeError
from crossjudge.state.report import Notice
from crossjudge.text.secrets import Masker

log = logging.getLogger("crossjudge.service")

Listener = Callable[[Event], None]

_LONGEST_MESSAGE = 2_000
_ENDPOINTS = ("OTEL_EXPORTER_OTLP_ENDPOINT", "OTEL_EXPORTER_OTLP_TRACES_ENDPOINT")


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
