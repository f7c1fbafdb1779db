"""What a protocol gives the engine, and what the engine gives each step."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Generic, NamedTuple, TypeVar

from crossjudge.engine.flow import Flow
from crossjudge.engine.tables import Table
from crossjudge.ledger.recorder import Effect, Place, Recorder, Result
from crossjudge.state.base import Frozen, Json
from crossjudge.state.checks import Check
from crossjudge.state.document import Layout
from crossjudge.state.errors import UsageError
from crossjudge.state.report import Notice, Question, Report
from crossjudge.state.runs import Role, RunStart
from crossjudge.state.seats import Seat

if TYPE_CHECKING:
    from crossjudge.config.hooks import Hooks
    from crossjudge.config.options import RunOptions
    from crossjudge.config.setup import Setup
    from crossjudge.config.submission import Submission
    from crossjudge.engine.calls import SeatCaller


# The protocol's reading of the first event: the subject, and who plays which role.
Case = TypeVar("Case")
State = TypeVar("State", bound=Frozen)


@dataclass(frozen=True)
class Step:
    """One execution of a node. It reaches the world through the recorder alone."""

    place: Place
    # Which branch of a fan-out this is; empty for a node that runs once.
    branch: str
    start: RunStart
    seats: Mapping[str, Seat]
    recorder: Recorder
    # None in a replay.
    caller: "SeatCaller | None"
    person: Callable[[Question], bool | None]

    def playing(self, role: str) -> Seat:
        return self.seats[self.start.roles[role]]

    async def approval(self, question: Question) -> bool | None:
        """None if nobody is there to answer. That is a failure, so `resume` asks again."""

        async def put(effect: Effect) -> Result:
            await effect.begin()
            answer = self.person(question)
            return await effect.end(ok=answer is not None, value={"approved": answer})

        result = await self.recorder.perform(self.place, "person", question.model_dump(), put)
        return result.value["approved"] is True if result.ok else None

    async def value(self, kind: str, request: Json, compute: Callable[[], Any]) -> Any:
        """Records what `compute` returns, so that it is computed once in the life of the run."""

        async def in_thread() -> Any:
            import asyncio

            return await asyncio.to_thread(compute)

        return await self.recorder.value(self.place, kind, request, in_thread)


@dataclass(frozen=True)
class Node(Generic[Case, State]):
    name: str
    stage: str
    # Returns a delta: the state's fields to set. Dictionaries merge by key.
    run: Callable[[Step, Case, State], Awaitable[Json]]
    # For a fan-out, the branches to run at once.
    branches: Callable[[Case, State], Sequence[str]] | None = None
    # Lines to show the user once the node has run.
    digest: Callable[[Case, State], Sequence[str]] | None = None

    def place(self, branch: str) -> Place:
        """A branch is named after its stage, as in `r1/opus`; any other step after its node."""
        return Place(self.stage, f"{self.stage}/{branch}" if branch else self.name)


class Conclusion(NamedTuple):
    """What a state comes to. It may be the state of an unfinished run."""

    finished: bool
    blocks: bool
    subject_read: bool
    notices: Sequence[Notice]
    # The protocol's own fields of the report.
    fields: Json
    # What an unfinished run waits for a person to answer.
    questions: Sequence[Question] = ()


@dataclass(frozen=True)
class Request:
    """A request to a model, as the log holds it."""

    step: str
    stage: str
    seat: Seat
    view: Json
    prompt: str


@dataclass(frozen=True)
class Evidence(Generic[Case, State]):
    """What a protocol's own checks examine: the logged requests, and each pass's rebuilt state."""

    start: RunStart
    case: Case
    requests: Sequence[Request]
    states: Sequence[State]


class Demo(NamedTuple):
    # It holds an example, `seats.toml` and a script for each seat.
    folder: Path
    # The protocol's options, for a copy of that folder.
    options: Callable[[Path], Json]


class Parts(NamedTuple):
    """How a protocol's runs start and go on. Reading a run needs none of it."""

    options: "type[RunOptions] | None" = None
    # Reads the subject and chooses the seats, so that bad input leaves no run.
    intake: "Callable[[Setup, Any], Awaitable[RunStart]] | None" = None
    hooks: "type[Hooks] | None" = None
    # What HTTP accepts.
    submission: "type[Submission] | None" = None
    demo: Demo | None = None


@dataclass(frozen=True)
class Protocol(Generic[Case, State]):
    name: str
    # Raise it whenever the same log would give other requests, states or reports.
    version: int
    # In the order in which they may run.
    nodes: Sequence[Node[Case, State]]
    wire: Callable[[Flow], None]
    open: Callable[[RunStart], Case]
    state: type[State]
    conclude: Callable[[Case, State], Conclusion]
    report: type[Report]
    lay_out: Callable[[Any], Layout]
    templates: Callable[[], dict[str, str]]
    # What each version's log must look like, so that `verify` needs no step of that version.
    tables: Sequence[Table] = ()
    # For a protocol without tables. They run when its steps have been executed again.
    checks: Sequence[Callable[[Evidence[Case, State]], Check]] = ()
    # In the order in which `--seat` fills them.
    roles: Sequence[Role] = ()
    # A function, so that it can import them when they are first needed.
    parts: Callable[[], Parts] = Parts

    @property
    def hooks(self) -> "Hooks":
        from crossjudge.config.hooks import Hooks

        return (self.parts().hooks or Hooks)(self)

    @property
    def stages(self) -> list[str]:
        return list(dict.fromkeys(node.stage for node in self.nodes))

    def flow(self, until: str | None = None) -> Flow:
        """The graph, as far as the stage `until`."""
        self.wire(flow := Flow(self.stages_through(until)))
        return flow

    def stages_through(self, stage: str | None) -> list[str]:
        """All of them, if `stage` is None."""
        if stage is None:
            return self.stages
        if stage not in self.stages:
            cure = f"Its stages are {', '.join(self.stages)}."
            raise UsageError(f"{self.name} has no stage '{stage}'.", cure)
        return self.stages[: self.stages.index(stage) + 1]
