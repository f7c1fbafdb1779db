"""Looking inside a run: its steps, its state, and what each seat was sent and said."""

from collections.abc import Iterable
from datetime import datetime

from crossjudge.api.ledgers import Location, open_ledger
from crossjudge.api.reading import report_so_far
from crossjudge.graphs.records import protocol_of, start_of, well_formed
from crossjudge.ledger.events import Event
from crossjudge.ledger.log import Attempt, RunLog
from crossjudge.ledger.usage import was_sent
from crossjudge.state.base import Json
from crossjudge.state.errors import UsageError
from crossjudge.state.report import Report


def inspect(
    run: str = "last",
    *,
    after: str | None = None,
    at: str | None = None,
    ledger: Location | None = None,
) -> Json:
    """The steps of a pass and the state they left, up to and including the stage `after`."""
    return inspect_with_report(run, after, at, ledger)[0]


def inspect_with_report(
    run: str, after: str | None, at: str | None, ledger: Location | None
) -> tuple[Json, Report]:
    with open_ledger(ledger) as opened, well_formed(log := opened.log(run, at)):
        stages = protocol_of(log).stages_through(after)
        report = report_so_far(log, after)
        steps = list(_steps(log))
        return {
            "run": log.run,
            "protocol": report.protocol,
            "after": after,
            "reached": not after or any(step["stage"] not in stages[:-1] for step in steps),
            "heads": [seal.hash for seal in log.seals],
            "steps": [step for step in steps if step["stage"] in stages],
            "findings": report.model_dump(mode="json")["findings"],
            "state": _sorted(log.state(stages)),
        }, report


def events(
    run: str = "last",
    *,
    step: str | None = None,
    after: str | None = None,
    at: str | None = None,
    ledger: Location | None = None,
) -> list[Json]:
    """The events as they are stored, even those of a damaged run."""
    with open_ledger(ledger) as opened:
        log = RunLog.load(opened.store, opened.run_id(run)).at(at)
    chosen: Iterable[Event] = log.events
    if after:
        stages = protocol_of(log).stages_through(after)
        steps = {"", *(e.step for e in log.events if e.data.get("stage") in stages)}
        chosen = (event for event in chosen if event.step in steps and event.type != "sealed")
    if step:
        names = _steps_named(log, step)
        chosen = (event for event in chosen if event.step in names)
    return [event.to_json() for event in chosen]


def exchanges(
    run: str, step: str, *, at: str | None = None, ledger: Location | None = None
) -> list[Json]:
    """Every attempt of a step, or of all of a stage's steps: exactly what went and came."""
    with open_ledger(ledger) as opened, well_formed(log := opened.log(run, at)):
        return exchanges_in(log, step)


def exchanges_in(log: RunLog, step: str) -> list[Json]:
    names, reminder = _steps_named(log, step), start_of(log).templates.get("reminder")
    attempts = [a for k, tries in log.effects().items() if k.step in names for a in tries]
    attempts.sort(key=lambda each: (names.index(each.intent.step), each.intent.seq))
    return [_exchange(log, attempt, f"\n{reminder}") for attempt in attempts]


def _exchange(log: RunLog, attempt: Attempt, reminder: str) -> Json:
    intent = log.unpack(attempt.intent.data)
    request = intent["request"]
    if intent["kind"] == "model":
        for message in request["messages"]:
            message["content"] = "".join(message.pop("parts"))
            message.pop("shared", None)
        if intent["variant"].get("reminded"):
            request["messages"][-1]["content"] += reminder
    return {
        "step": attempt.intent.step,
        "kind": intent["kind"],
        "attempt": intent["attempt"],
        "status": _status(attempt),
        "variant": intent["variant"],
        "request": request,
        "result": log.unpack(attempt.result.data["result"]) if attempt.result else None,
    }


def _status(attempt: Attempt) -> str:
    if "reused_from" in attempt.intent.data:
        return "reused"
    if not attempt.result:
        return "in flight"
    return "ok" if attempt.succeeded else "failed" if was_sent(attempt) else "not sent"


def _steps(log: RunLog) -> list[Json]:
    calls: dict[str, list[Attempt]] = {}
    for attempt in log.attempts("model"):
        calls.setdefault(attempt.intent.step, []).append(attempt)
    ends = {event.step: event for event in log.last_pass if event.type == "node_finished"}
    return [
        {
            "step": event.step,
            "stage": event.data["stage"],
            "finished": event.step in ends,
            "seconds": _seconds(event, ends[event.step]) if event.step in ends else None,
            "attempts": [_status(attempt) for attempt in calls.get(event.step, [])],
        }
        for event in log.last_pass
        if event.type == "node_started"
    ]


def _steps_named(log: RunLog, name: str) -> list[str]:
    started = {e.step: e.data.get("stage") for e in log.events if e.type == "node_started"}
    names = [
        s for s in started if name in (s, started[s]) or s.startswith((f"{name}/", f"{name}:"))
    ]
    if not names:
        cure = f"Its steps: {', '.join(list(started)[:40])}."
        raise UsageError(f"Run {log.run} has no step '{name}'.", cure)
    return names


def _seconds(start: Event, end: Event) -> float:
    taken = datetime.fromisoformat(end.time) - datetime.fromisoformat(start.time)
    return round(taken.total_seconds(), 3)


def _sorted(state: Json) -> Json:
    """Branches end in any order, and that order means nothing."""
    return {k: dict(sorted(v.items())) if isinstance(v, dict) else v for k, v in state.items()}
