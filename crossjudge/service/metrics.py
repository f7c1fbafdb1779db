"""The figures of each model call, and what Prometheus reads."""

from collections.abc import Callable, Mapping
from datetime import datetime
from typing import NamedTuple

from prometheus_client import (
    CollectorRegistry,
    Counter,
    Gauge,
    Histogram,
    ProcessCollector,
    generate_latest,
)

from crossjudge.ledger.events import EffectEnded, EffectRequested, Event, payload
from crossjudge.ledger.log import Attempt
from crossjudge.ledger.usage import usage_of
from crossjudge.state.report import Usage

_SECONDS = (0.5, 1, 2, 5, 10, 20, 40, 80, 160, 320)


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

    def listener(self) -> Callable[[Event], None]:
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
