"""A run as it stood at one of its events, with what was said for and against each finding."""

import re
from collections.abc import Iterator
from functools import cache

from crossjudge.api.runs import graph, report_of
from crossjudge.engine.seal import start_of
from crossjudge.graphs.registry import protocol_of
from crossjudge.ledger.events import Event, NodeFinished, NodeStarted, each_of, payload_as
from crossjudge.ledger.log import RunLog
from crossjudge.reports.compose import compose, labels_of
from crossjudge.reports.html import drawn
from crossjudge.state.base import Json
from crossjudge.state.document import Tone
from crossjudge.state.report import Notice, Report

_SIDES = {"confirm": "for", "refute": "against"}
_VERBS = {"confirm": "confirms", "refute": "refutes", "abstain": "cannot settle it"}
_MARKS = ("status", "severity", "category", "bucket", "tier", "dimension")

_EDGE = re.compile(r"^\s*(\w+) -\.?-> (\w+);$", re.MULTILINE)
_STOPS = {"run_started": "Start", "pass_started": "Resumed", "sealed": "Sealed"}
_EARLIER = Notice(
    code="unfinished", message="This is an earlier state, and no verdict.", degrades=True
)


def as_of(log: RunLog, seq: int | None) -> RunLog:
    return log if seq is None else RunLog(log.events[: seq + 1], log.fetch)


def snapshot_of(log: RunLog, seq: int | None) -> Json:
    then, protocol = as_of(log, seq), protocol_of(log)
    is_past = len(then.events) < len(log.events)
    report = _report(then, is_past=is_past)
    layout = protocol.lay_out(report)
    return {
        "run": log.run,
        "protocol": protocol.name,
        "title": start_of(log).title,
        "started": log.events[0].time,
        "seq": then.events[-1].seq,
        "latest": {
            "seq": log.events[-1].seq,
            "head": log.seal.hash if log.seal else None,
            "outcome": log.sealed.outcome if log.sealed else "unfinished",
            "complete": bool(log.sealed and log.sealed.complete),
        },
        "labels": [*filter(None, [layout.verdict]), *labels_of(report, layout)],
        "nodes": [{"name": node.name, "stage": node.stage} for node in protocol.nodes],
        "edges": _edges(protocol.name),
        "stops": [_stop(e) for e in log.events if e.type in (*_STOPS, "node_finished")],
        "steps": _steps(then),
        "state": then.state(),
        "changed": [
            name for _, step in each_of(NodeFinished, then.events[-1:]) for name in step.delta
        ],
        "report": report.model_dump(mode="json", include=set(Report.model_fields) - {"findings"}),
        "findings": _findings(report),
        "document": drawn(compose(report, layout)),
    }


def _report(log: RunLog, *, is_past: bool) -> Report:
    report = report_of(log)
    # That notice says how to resume, which an earlier state has no need of.
    warnings = (_EARLIER if is_past and n.code == _EARLIER.code else n for n in report.warnings)
    return report.model_copy(update={"warnings": tuple(warnings)})


@cache
def _edges(protocol: str) -> list[tuple[str, str]]:
    return _EDGE.findall(graph(protocol))


def _stop(event: Event) -> Json:
    label = _STOPS.get(event.type) or f"After {event.step}"
    stage = None if event.type in _STOPS else payload_as(NodeFinished, event).stage
    return {"seq": event.seq, "label": label, "stage": stage, "time": event.time}


def _steps(log: RunLog) -> list[Json]:
    ends = {event.step: event for event in log.last_pass if event.type == "node_finished"}
    last_tries = [attempts[-1] for attempts in log.effects().values()]
    failed = {each.intent.step for each in last_tries if each.result and not each.succeeded}
    seats = {a.intent.step: a.seat for a in log.attempts("model")}

    def step(start: Event, started: NodeStarted) -> Json:
        end = ends.get(start.step)
        return {
            "stage": started.stage,
            "node": started.node,
            "branch": log.unpack(started.branch),
            "step": start.step,
            "status": "running" if not end else "failed" if start.step in failed else "done",
            "seat": seats.get(start.step),
            "began": start.time,
            "ended": (end or log.events[-1]).time,
            "seq": end.seq if end else None,
        }

    return [step(*each) for each in each_of(NodeStarted, log.last_pass)]


def _findings(report: Report) -> list[Json]:
    findings = report.model_dump(mode="json", include={"findings"})["findings"]
    return [_argued(finding, position) for position, finding in enumerate(findings, 1)]


def _argued(finding: Json, position: int) -> Json:
    marks = [str(finding[key]).replace("_", " ") for key in _MARKS if finding.get(key)]
    return {
        **{key: finding.get(key) for key in ("title", "path", "line", "excerpt")},
        "id": str(finding.get("id") or position),
        "side": finding.get("side", "new"),
        "marks": ["blocks", *marks] if finding.get("blocks") else marks,
        "tone": _tone(finding),
        # Where no one may answer a finding, silence must not read as assent.
        "contestable": "verdicts" in finding or "refuter" in finding,
        "voices": [
            {"side": side, "who": who, "text": text} for side, who, text in _voices(finding) if text
        ],
    }


def _tone(finding: Json) -> Tone:
    if finding.get("blocks"):
        return "bad"
    return "quiet" if finding.get("status") == "rejected" else "warning"


def _voices(finding: Json) -> Iterator[tuple[str, str, str | None]]:
    origin = finding.get("origin")
    reason = finding.get("rationale") or finding.get("attack")
    yield "for", f"{origin} found it" if origin else "Found", reason
    yield "for", "Evidence", finding.get("evidence")
    if refuter := finding.get("refuter"):
        ruling = f"{refuter} tried to refute it, and ruled “{finding.get('verdict')}”"
        yield "against", ruling, finding.get("refutation")
    reasons = set()
    for verdict in finding.get("verdicts") or ():
        word, strictly = verdict["verdict"], ", strictly" * bool(verdict.get("strict"))
        reasons.add(reason := verdict.get("reason") or "No reason was given.")
        who = f"{verdict['seat']} {_VERBS.get(word, word)}{strictly}"
        yield _SIDES.get(word, "aside"), who, reason
    if finding.get("kill_reason") not in reasons:
        yield "against", f"Rejected by {finding.get('killed_by')}", finding.get("kill_reason")
    if finding.get("grounded") is False:
        yield "against", "Not grounded", finding.get("grounding")
    yield "aside", "Fix", finding.get("fix") or finding.get("required_change")
    yield "aside", "Waived", (finding.get("waiver") or {}).get("reason")
    yield "aside", "Same defect as", ", ".join(finding.get("same_as") or ())
