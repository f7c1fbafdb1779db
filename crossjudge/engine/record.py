"""A stored run as plain JSON, for the checks that need none of today's steps or models."""

import json
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import cached_property
from typing import Any, NamedTuple, TypeVar, cast

from crossjudge.ledger.events import Event, NodeFinished, NodeStarted, payload
from crossjudge.ledger.log import RunLog
from crossjudge.state.base import Json
from crossjudge.state.seats import Seat
from crossjudge.version import source_digest

T = TypeVar("T")


class MismatchError(Exception):
    """The log holds something that no honest run would."""


def require(condition: object, otherwise: str) -> None:
    if not condition:
        raise MismatchError(otherwise)


class LoggedStep(NamedTuple):
    stage: str
    node: str
    branch: str
    # The positions of its two events. A step that was killed has no second one.
    started: int
    finished: int | None = None


class Success(NamedTuple):
    request: Json
    result: Any
    ended: int


class Record:
    def __init__(self, log: RunLog) -> None:
        self.log = log
        self.start: Json = log.unpack(log.events[0].data)
        self.seats: dict[str, Json] = {seat["name"]: seat for seat in self.start["seats"]}
        self.templates: dict[str, str] = self.start["templates"]
        self.input: Json = self.start["input"]
        self.shown_sha256: str = self.start["subject"]["shown_sha256"]
        self.passes = [Pass(self, each) for each in log.passes()]
        self.effects = log.effects()

    @cached_property
    def roles(self) -> dict[str, Json]:
        return {role: self.seats[name] for role, name in self.start["roles"].items()}

    @cached_property
    def seat_models(self) -> dict[str, Seat]:
        """For what a seat's kind implies."""
        return {name: seat_model(seat) for name, seat in self.seats.items()}

    @cached_property
    def calls(self) -> "list[Call]":
        """Each request to a model, in the pass that first made it."""
        return [
            Call(self.pass_of(first.intent), key.step, self.log.unpack(first.asked.request))
            for key, (first, *_) in self.effects.items()
            if first.asked.kind == "model"
        ]

    @cached_property
    def successes(self) -> dict[tuple[str, str], list[Success]]:
        """By step and kind of effect."""
        found = defaultdict(list)
        for key, (*_, last) in self.effects.items():
            if last.result and last.succeeded:
                request, result = self.log.unpack([last.asked.request, last.value])
                found[key.step, last.asked.kind].append(Success(request, result, last.result.seq))
        return found

    def pass_of(self, event: Event) -> "Pass":
        return next(each for each in self.passes if event.seq <= each.end)


class Pass:
    def __init__(self, record: Record, log: RunLog) -> None:
        self.record, self.log = record, log
        self.end = log.events[-1].seq
        self.settings: Json = log.unpack(log.last_pass[0].data)
        # By name, in the order in which they started.
        self.steps: dict[str, LoggedStep] = {}
        self._derived: dict[object, object] = {}
        for event in log.last_pass:
            if isinstance(held := payload(event), NodeStarted | NodeFinished):
                self._note(event, held)

    @cached_property
    def state(self) -> Json:
        """It holds only the fields that a finished step has set."""
        return self.log.state()

    @cached_property
    def report(self) -> Json:
        """Empty if the pass has no seal."""
        sealed = self.log.sealed
        return dict(json.loads(self.log.unpack(sealed.report))) if sealed else {}

    @property
    def is_ours(self) -> bool:
        """Whether this very code made it. Hashing the sources takes time, so ask this last."""
        recorded = self.log.pass_start.source_digest
        return bool(recorded) and recorded == source_digest()

    def derived(self, read: "Callable[[Pass], T]") -> T:
        """A table's own reading of the pass, made once."""
        if read not in self._derived:
            self._derived[read] = read(self)
        return cast(T, self._derived[read])

    def branches(self, node: str) -> dict[str, str]:
        """The step of each of the node's branches. A node that runs once has the branch ""."""
        return {step.branch: name for name, step in self.steps.items() if step.node == node}

    def successes(self, step: str, kind: str) -> list[Success]:
        """In this pass or an earlier one."""
        return [s for s in self.record.successes.get((step, kind), ()) if s.ended <= self.end]

    def results(self, step: str, kind: str) -> list[Any]:
        return [each.result for each in self.successes(step, kind)]

    def outcomes(self, node: str, field: str, prefix: str = "") -> dict[str, Any]:
        """By step, what each of the node's branches put in the state's `field`."""
        steps = {branch.removeprefix(prefix): step for branch, step in self.branches(node).items()}
        recorded = self.state.get(field, {})
        require(recorded.keys() == steps.keys(), f"No step made some {field}.")
        return {step: recorded[key] for key, step in steps.items()}

    def answers(self, step: str) -> Iterator[Json | None]:
        """What the step's seat answered. None for an answer that is not one bare JSON object:
        to find it among other words is a step's work."""
        for request, result, _ in self.successes(step, "model"):
            *tools, form = json.loads(request["signatures"])
            calls = result["reply"]["tool_calls"] if "reply" in result else None
            if calls is None or any(call["name"] != form["name"] for call in calls):
                continue
            answer = _object("".join(c["arguments"] for c in calls) or result["reply"]["text"])
            if tools or not (answer and answer.get("requests")):
                yield answer

    def _note(self, event: Event, held: NodeStarted | NodeFinished) -> None:
        step = LoggedStep(held.stage, held.node, self.log.unpack(held.branch), event.seq)
        name = f"{step.stage}/{step.branch}" if step.branch else step.node
        earlier = self.steps.get(name)
        if isinstance(held, NodeStarted):
            in_turn = not earlier
        elif in_turn := bool(earlier and earlier.node == step.node and not earlier.finished):
            step = self.steps[name]._replace(finished=event.seq)
        require(in_turn and name == event.step, f"{event.step} runs out of order.")
        self.steps[name] = step


class Call:
    """A request to a model. Each tool turn is one more."""

    def __init__(self, within: Pass, step: str, request: Json) -> None:
        self.within, self.record, self.step, self.request = within, within.record, step, request
        self.stage, self.node, self.branch, *_ = within.steps[step]
        self.seat = self.record.seats[request["seat"]]
        self.view: Json = request["view"]

    @property
    def prompt(self) -> str:
        return "".join(part for message in self.request["messages"] for part in message["parts"])

    def results(self, kind: str) -> list[Any]:
        """Those of its own step's effects."""
        return self.within.results(self.step, kind)

    def require(self, condition: object) -> None:
        require(condition, f"{self.step} was sent something other than what its stage may see.")


def seat_model(seat: Json) -> Seat:
    """A later version's seat may have more fields."""
    return Seat.model_validate({key: seat[key] for key in seat.keys() & Seat.model_fields.keys()})


def _object(text: str) -> Json | None:
    try:
        found = json.loads(text)
    except (ValueError, RecursionError):
        return None
    return found if isinstance(found, dict) else None
