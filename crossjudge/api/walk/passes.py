"""Recording decisions as one sealed pass, all or nothing, with no model and no LangGraph."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any, cast

from crossjudge import __version__
from crossjudge.graphs.envelope import seal_for
from crossjudge.graphs.execution import Execution
from crossjudge.graphs.records import settings_of, start_of
from crossjudge.ledger.events import Event
from crossjudge.ledger.journal import Journal
from crossjudge.ledger.log import RunLog
from crossjudge.ledger.recorder import Recorder
from crossjudge.ledger.store import Store
from crossjudge.nodes.walk.steps import DECIDE, DECISION
from crossjudge.state.base import Json
from crossjudge.state.runs import PassStart, RunStart
from crossjudge.state.walk import Decision


async def record_pass(
    store: Store, run: str, decisions: Sequence[Decision], start: RunStart | None = None
) -> RunLog:
    """The caller holds the run's writer lock. With `start`, the run is new."""
    held = _Held(store)
    journal = Journal(cast(Store, held), run, lambda _: None)
    log = journal.log
    if start:
        await journal.append("run_started", "", start.model_dump(mode="json"))
    else:
        latest = settings_of(log, start_of(log))
        settings = PassStart(package_version=__version__, seats=latest.seats, budget=latest.budget)
        await journal.append("pass_started", "", settings.model_dump(mode="json"))
    recorder = Recorder(log, journal)
    for number, decision in enumerate(decisions, len(list(log.attempts(DECISION)))):
        made = partial(_dumped, decision)
        await recorder.value(DECIDE.place(""), DECISION, {"number": number}, made)
    execution = Execution(log, journal)
    # The steps only read what is recorded, so a seat that failed is not called again.
    execution.recorder = Recorder(log)
    for node in execution.protocol.nodes:
        before = execution.state
        for branch in node.branches(execution.case, before) if node.branches else [""]:
            await execution.run_node(node, branch, before)
    await journal.append("sealed", "", seal_for(execution.report()))
    store.append(held.new_events, held.new_blobs)
    return log


async def _dumped(decision: Decision) -> Json:
    return decision.model_dump(mode="json")


class _Held:
    """A store that keeps what is appended in memory, for one commit at the end."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self.new_events: list[Event] = []
        self.new_blobs: dict[str, bytes] = {}

    def append(self, events: Sequence[Event], blobs: Mapping[str, bytes], **_: Any) -> None:
        self.new_events += events
        self.new_blobs.update(blobs)

    def blob(self, name: str) -> bytes | None:
        return self.new_blobs.get(name) or self._store.blob(name)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._store, name)
