"""A model call, as its two events tell it. Nothing here holds a prompt or a reply."""

from datetime import datetime
from typing import NamedTuple

from crossjudge.ledger.events import Event
from crossjudge.ledger.log import Attempt
from crossjudge.ledger.usage import usage_of, was_sent
from crossjudge.state.report import Usage


class Call(NamedTuple):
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
        if event.data.get("kind") != "model":
            return None
        key = (event.step, event.data["request_hash"], event.data["occurrence"])
        if event.type == "effect_requested":
            self._open[key] = event
            return None
        attempt = Attempt(self._open.pop(key), event)
        if not was_sent(attempt):
            return None
        asked, failure = attempt.intent.data, event.data["result"].get("failure")
        return Call(
            step=event.step,
            seat=asked["request"]["seat"],
            model=str(asked["variant"]["model"]),
            status=failure["code"] if failure else "ok",
            began=moment_of(attempt.intent),
            ended=moment_of(event),
            usage=usage_of([attempt]),
        )


def moment_of(event: Event) -> float:
    return datetime.fromisoformat(event.time).timestamp()
