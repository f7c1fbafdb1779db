"""OpenTelemetry: a trace for each pass, with a span for each node and each model call."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from opentelemetry.context import Context
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.resources import Resource
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor
from opentelemetry.trace import Span, SpanKind, StatusCode, Tracer, set_span_in_context

from crossjudge.ledger.events import Event, NodeFinished, NodeStarted, Sealed, payload
from crossjudge.service.metrics import Call, Calls, moment_of
from crossjudge.version import __version__


@contextmanager
def exported_spans() -> Iterator[Callable[[], Callable[[Event], None]]]:
    """The provider is ours alone, so that no library's spans carry a prompt out with them."""
    name = os.environ.get("OTEL_SERVICE_NAME", "crossjudge")
    about = Resource.create({"service.name": name, "service.version": __version__})
    provider = TracerProvider(resource=about, shutdown_on_exit=False)
    provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter()))
    try:
        yield lambda: _Trace(provider.get_tracer("crossjudge", __version__))
    finally:
        provider.shutdown()


class _Trace:
    def __init__(self, tracer: Tracer) -> None:
        self._tracer = tracer
        self._calls = Calls()
        # By step. The pass itself has the empty one.
        self._open: dict[str, Span] = {}

    def __call__(self, event: Event) -> None:
        if "" not in self._open:
            self._begin("", "run", event, Context())
        held = payload(event)
        if isinstance(held, NodeStarted):
            within = set_span_in_context(self._open[""])
            span = self._begin(event.step, f"node {held.node}", event, within)
            span.set_attributes(
                {"crossjudge.stage": held.stage, "crossjudge.branch": str(held.branch)}
            )
        elif isinstance(held, NodeFinished | Sealed):
            span = self._open.pop(event.step)
            if isinstance(held, Sealed):
                span.set_attribute("crossjudge.outcome", held.outcome)
            span.end(_nanoseconds(moment_of(event)))
        elif call := self._calls.ended_by(event):
            self._record(call)

    def _begin(self, step: str, name: str, event: Event, within: Context) -> Span:
        self._open[step] = self._tracer.start_span(
            name,
            within,
            attributes={"crossjudge.run": event.run},
            start_time=_nanoseconds(moment_of(event)),
        )
        return self._open[step]

    def _record(self, call: Call) -> None:
        span = self._tracer.start_span(
            f"chat {call.model}",
            set_span_in_context(self._open.get(call.step, self._open[""])),
            SpanKind.CLIENT,
            attributes={
                "crossjudge.seat": call.seat,
                "gen_ai.operation.name": "chat",
                "gen_ai.request.model": call.model,
                "gen_ai.usage.input_tokens": call.usage.input_tokens,
                "gen_ai.usage.output_tokens": call.usage.output_tokens,
            },
            start_time=_nanoseconds(call.began),
        )
        if call.status != "ok":
            span.set_attribute("error.type", call.status)
            span.set_status(StatusCode.ERROR)
        span.end(_nanoseconds(call.ended))


def _nanoseconds(seconds: float) -> int:
    return round(seconds * 1e6) * 1000
