"""Laying out the inside of a run."""

import json
from collections.abc import Iterator, Sequence

from crossjudge.state.base import Json
from crossjudge.state.document import (
    Block,
    Bullets,
    Document,
    Heading,
    Layout,
    Paragraph,
    Table,
    Verbatim,
)


def state_document(inspection: Json, layout: Layout, faults: Sequence[str]) -> Document:
    run, after = inspection["run"], inspection["after"]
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
        *(Paragraph(fault, "warning") for fault in faults),
        *(layout.blocks if after else ()),
        Bullets([f"Head {head}" for head in inspection["heads"]] or ["Not sealed"]),
        Paragraph("--step NAME shows a prompt and its reply; --format json, the state.", "quiet"),
    ]
    return Document(blocks, f"Run {run}" + (f", after {after}" if after else ""))


def events_document(events: Sequence[Json]) -> Document:
    rows = [
        (str(e["seq"]), e["time"][11:23], e["hash"][:12], e["type"], e["step"], _about(e["data"]))
        for e in events
    ]
    return Document([Table(("seq", "time (UTC)", "hash", "type", "step", "about"), rows)])


def exchanges_document(exchanges: Sequence[Json]) -> Document:
    blocks = [block for exchange in exchanges for block in _exchange(exchange)]
    return Document(blocks or [Paragraph("This step made no request.")])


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
