"""Laying out the inside of a run."""

import json
from collections.abc import Iterator, Sequence

from crossjudge.state.base import Json
from crossjudge.state.document import (
    Block,
    Bullets,
    Card,
    Document,
    Heading,
    Layout,
    Paragraph,
    Remark,
    Table,
    Verbatim,
)
from crossjudge.state.report import RecordedReport


def state_document(inspection: Json, layout: Layout, faults: Sequence[str]) -> Document:
    run, after, note = inspection["run"], inspection["after"], inspection["note"]
    rows = [
        (
            step["stage"],
            step["step"],
            f"{step['seconds']:.2f}" if step["finished"] else "unfinished",
            ", ".join(step["attempts"]),
        )
        for step in inspection["steps"]
    ]
    blocks: list[Block] = [
        Paragraph(layout.subject, "quiet"),
        Table(("stage", "step", "seconds", "model calls"), rows),
        *(Paragraph(fault, "warning") for fault in (note, *faults) if fault),
        *(layout.blocks if after or note else ()),
        Bullets([f"Head {head}" for head in inspection["heads"]] or ["Not sealed"]),
        Paragraph("--step NAME shows a prompt and its reply; --format json, the state.", "quiet"),
    ]
    return Document(blocks, f"Run {run}" + (f", after {after}" if after else ""))


def recorded_layout(report: RecordedReport) -> Layout:
    """For any protocol: a card for each finding, and then every field as it was recorded."""
    data = report.model_dump(mode="json")
    cards = [_card(each) for each in data["findings"] if isinstance(each, dict)]
    blocks: list[Block] = [Heading("Recorded findings"), *cards] if cards else []
    # A state holds its findings, and a report does not.
    for name in ["state"] if "state" in data else ["findings", *(report.model_extra or ())]:
        text = json.dumps(data[name], indent=1, ensure_ascii=False)
        blocks += [Heading(f"Recorded {name}, in full"), Verbatim(text)]
    return Layout(
        summary="Other code made this run, and it is shown as recorded.",
        subject=f"Subject: {report.subject.sha256[:12]}, in a {report.protocol} run.",
        blocks=blocks,
        labels=["as recorded"],
    )


def events_document(events: Sequence[Json]) -> Document:
    rows = [
        (str(e["seq"]), e["time"][11:23], e["hash"][:12], e["type"], e["step"], _about(e["data"]))
        for e in events
    ]
    return Document([Table(("seq", "time (UTC)", "hash", "type", "step", "about"), rows)])


def exchanges_document(exchanges: Sequence[Json]) -> Document:
    blocks = [block for exchange in exchanges for block in _exchange(exchange)]
    return Document(blocks or [Paragraph("This step made no request.")])


def _card(finding: Json) -> Card:
    def joined(separator: str, *keys: str) -> str:
        return separator.join(str(finding[key]) for key in keys if finding.get(key))

    return Card(
        title=joined("", "title"),
        badge=joined(", ", "severity", "status"),
        place=joined(":", "path", "line"),
        tone="bad" if finding.get("blocks") else "warning",
        excerpt=None,
        remarks=[
            Remark(joined(", ", "origin", "step") or "Found", joined(" ", "rationale", "attack"))
        ],
    )


def _about(data: Json) -> str:
    if "attempt" in data:
        return f"{data.get('kind')}, attempt {data['attempt']}"
    return str(data.get("outcome") or data.get("protocol") or "")


def _exchange(exchange: Json) -> Iterator[Block]:
    request, result = exchange["request"], exchange["result"]
    title = f"{exchange['step']}: {exchange['kind']}, attempt {exchange['attempt']}"
    if exchange["kind"] != "model":
        yield Heading(f"{title}, {exchange['status']}")
        yield Verbatim(json.dumps(request, ensure_ascii=False))
        return
    yield Heading(f"{title}, {exchange['variant']['model']}, {exchange['status']}")
    for message in request["messages"]:
        yield Paragraph(f"[{message['role']}]", "warning")
        yield Verbatim(_spoken(message["content"], message.get("tool_calls", ())))
    if reply := (result or {}).get("reply"):
        stop = reply["native_stop"] or reply["stop"]
        yield Paragraph(f"[reply from {reply['model'] or 'an unnamed model'}: {stop}]", "warning")
        yield Verbatim(_spoken(reply["text"], reply["tool_calls"]))
    if failure := (result or {}).get("failure"):
        yield Paragraph(f"[{failure['code']}] {failure['message']}", "bad")


def _spoken(text: str, calls: Sequence[Json]) -> str:
    return "\n".join(filter(None, (text, *(f"{c['name']}({c['arguments']})" for c in calls))))
