"""A run's report at any point of its log, whichever code made the run.

Today's rules are applied only to a pass that today's code made. Of any other, what is shown is
what it recorded: its seal, what a stage came to, or failing those its state.
"""

from collections.abc import Iterator, Sequence
from typing import Any

from crossjudge.engine.protocol import Conclusion, Protocol
from crossjudge.engine.seal import (
    conclusion_from,
    is_current,
    read_report,
    report_fields,
    sealed_report,
    start_of,
    well_formed,
)
from crossjudge.ledger.events import Event, NodeFinished, NodeStarted, each_of
from crossjudge.ledger.log import RunLog
from crossjudge.state.base import Json
from crossjudge.state.errors import UsageError
from crossjudge.state.report import Notice, RecordedReport, Report
from crossjudge.version import source_digest


def stages_through(protocol: Protocol[Any, Any], log: RunLog, stage: str | None) -> list[str]:
    """The run's stages, as far as `stage`. Today's list adds those that it skipped or has yet to
    reach, if the ones that it took are all there, in order."""
    stages, latest = _stages_in(log.events), _stages_in(log.last_pass)
    if {*stages} <= {*protocol.stages} and latest == sorted(latest, key=protocol.stages.index):
        return protocol.stages_through(stage)
    if stage is None:
        return stages
    if stage not in stages:
        cure = f"Its stages are {', '.join(stages)}."
        raise UsageError(f"Run {log.run} has no stage '{stage}'.", cure)
    return stages[: stages.index(stage) + 1]


def report_at(
    protocol: Protocol[Any, Any], log: RunLog, *, after: str | None = None, seq: int | None = None
) -> Report:
    """The report as of the event `seq`, from that pass's steps up to the stage `after`."""
    then = log.as_of(seq)
    stages = stages_through(protocol, then, after)
    finished = list(each_of(NodeFinished, then.last_pass))
    ends = [event.seq for event, step in finished if step.stage in stages]
    if then.seal and len(ends) == len(finished):
        return sealed_report(protocol, then)
    with well_formed(log):
        start = start_of(log)
        conclusion = _recorded_after(log, ends)
        if not conclusion and _is_ours(protocol, then):
            state = protocol.state.model_validate(then.state(stages))
            conclusion = protocol.conclude(protocol.open(start), state)
        shown = conclusion or _state_alone(then, stages)
        body = report_fields(then, start, shown, after, sealed=after is not None)
        return read_report(protocol.report if conclusion else RecordedReport, body)


def _stages_in(events: Sequence[Event]) -> list[str]:
    return list(dict.fromkeys(step.stage for _, step in each_of(NodeStarted, events)))


def _is_ours(protocol: Protocol[Any, Any], log: RunLog) -> bool:
    return is_current(protocol, log) and log.pass_start.source_digest == source_digest()


def _recorded_after(log: RunLog, ends: Sequence[int]) -> Conclusion | None:
    """What the steps that ended at these events came to, if the next step recorded that."""
    following = log.events[ends[-1] + 1 : ends[-1] + 2] if ends else []
    for _, step in each_of(NodeStarted, following):
        if step.concluded:
            return conclusion_from(log.unpack(step.concluded))
    return None


def _state_alone(log: RunLog, stages: Sequence[str]) -> Conclusion:
    # An earlier pass may have got further than the last.
    deltas = {e.step: s.delta for e, s in each_of(NodeFinished, log.events) if s.stage in stages}
    findings = [
        finding | {"step": step}
        for step, delta in sorted(deltas.items())
        for finding in _findings_in(log.unpack(delta))
    ]
    message = (
        "Other code made this run, and did not record what these steps came to. Their state is"
        " shown instead: findings are as first made, and nothing here is a verdict."
    )
    cure = None
    if log.seals:
        cure = (
            f"For the last sealed report: crossjudge show {log.run} --at {log.seals[-1].hash[:12]}"
        )
    notice = Notice(code="not_concluded", message=message, cure=cure, degrades=True)
    fields = {"findings": findings, "state": log.state(stages)}
    return Conclusion(
        finished=False, blocks=False, subject_read=False, notices=[notice], fields=fields
    )


def _findings_in(value: Any) -> Iterator[Json]:
    """Whatever has a finding's shape. A decoy has it too, and must never be taken for one."""
    if isinstance(value, dict):
        if isinstance(value.get("title"), str) and "severity" in value:
            yield value
        else:
            yield from _findings_in([inner for key, inner in value.items() if key != "decoys"])
    elif isinstance(value, list):
        for inner in value:
            yield from _findings_in(inner)
