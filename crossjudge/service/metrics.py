"""What Prometheus reads."""

from collections.abc import Mapping

from prometheus_client import (
    CollectorRegistry,
    Counter,
    Gauge,
    Histogram,
    ProcessCollector,
    generate_latest,
)

from crossjudge.ledger.events import Event
from crossjudge.service.telemetry import Calls, Listener

_SECONDS = (0.5, 1, 2, 5, 10, 20, 40, 80, 160, 320)


class Metrics:
    def __init__(self) -> None:
        ours = self._registry = CollectorRegistry()
        ProcessCollector(registry=ours)
        self._runs = Gauge(
            "crossjudge_runs", "Runs in the ledger.", ["protocol", "outcome"], registry=ours
        )
        self._depth = Gauge(
            "crossjudge_queue_depth", "Runs that wait or are being executed.", registry=ours
        )
        self._calls = Counter(
            "crossjudge_model_calls", "Calls that were sent.", ["seat", "status"], registry=ours
        )
        self._seconds = Histogram(
            "crossjudge_model_call_seconds",
            "How long calls took.",
            ["seat"],
            buckets=_SECONDS,
            registry=ours,
        )
        self._tokens = Counter(
            "crossjudge_model_tokens", "Tokens used.", ["seat", "direction"], registry=ours
        )
        self._cost = Counter(
            "crossjudge_model_cost_usd", "The cost that is known.", ["seat"], registry=ours
        )

    def listener(self) -> Listener:
        calls = Calls()

        def count(event: Event) -> None:
            if call := calls.ended_by(event):
                self._calls.labels(call.seat, call.status).inc()
                self._seconds.labels(call.seat).observe(call.ended - call.began)
                self._tokens.labels(call.seat, "input").inc(max(call.usage.input_tokens, 0))
                self._tokens.labels(call.seat, "output").inc(max(call.usage.output_tokens, 0))
                self._cost.labels(call.seat).inc(max(call.usage.cost_usd or 0, 0))

        return count

    def text(self, runs: Mapping[tuple[str, str], int], depth: int) -> bytes:
        self._runs.clear()
        for labels, count in runs.items():
            self._runs.labels(*labels).set(count)
        self._depth.set(depth)
        return generate_latest(self._registry)
