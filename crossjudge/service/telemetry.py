"""Following runs for the operator: log lines, and spans if an exporter is configured."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from crossjudge.ledger.events import Event
from crossjudge.ledger.journal import Observer
from crossjudge.service.logs import log, masked
from crossjudge.state.report import Notice

Listener = Callable[[Event], None]

_ENDPOINTS = ("OTEL_EXPORTER_OTLP_ENDPOINT", "OTEL_EXPORTER_OTLP_TRACES_ENDPOINT")


class _Watcher(Observer):
    def __init__(self, listeners: Sequence[Listener]) -> None:
        self._listeners = listeners

    def notice(self, notice: Notice) -> None:
        log.info("%s", masked(str(notice)))

    def event(self, event: Event) -> None:
        for listener in self._listeners:
            listener(event)
        if event.type == "sealed":
            log.info("Run %s: %s", event.run, event.data["outcome"])


@contextmanager
def tracing(*also: Callable[[], Listener]) -> Iterator[Callable[[], Observer]]:
    """Yields what makes an observer for one pass. Each of `also` makes a listener for it."""
    if not any(map(os.environ.get, _ENDPOINTS)):
        yield lambda: _Watcher([make() for make in also])
        return
    from crossjudge.service.spans import exported_spans

    with exported_spans() as spans:
        yield lambda: _Watcher([make() for make in (spans, *also)])
