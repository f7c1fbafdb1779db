"""Reading any protocol's findings for a person to decide on, and who gives a second opinion."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from crossjudge.state.base import Json
from crossjudge.state.findings import SourceLine
from crossjudge.state.seats import Seat
from crossjudge.state.walk import Brief, Decision, Item, Triaged
from crossjudge.text.encoding import split_lines

_NAMING = ("path", "severity", "category", "origin", "family", "bucket", "fingerprint", "quote")
_TOLD = {
    "evidence": "Evidence",
    "root_cause": "Root cause",
    "refutation": "Attempt to refute",
    "fix": "Fix",
    "required_change": "Required change",
    "command": "Command",
}
_VOTES = {"confirm": "Confirmed by", "refute": "Refuted by", "abstain": "Not settled by"}
_SHOWN_AROUND = 3
_SENT_AROUND = 40
_LONGEST_LINE = 300


def to_decide(report: Json) -> list[Any]:
    """A challenge lists apart the findings that wait for a person."""
    return [*report.get("findings", ()), *report.get("decisions", ())]


def items_of(findings: Sequence[Any], files: Mapping[str, str]) -> tuple[Item, ...]:
    """`files` are the texts that the run recorded, for findings that carry no excerpt."""
    records = [each if isinstance(each, dict) else {"title": str(each)} for each in findings]
    ids = [str(record.get("id") or "") for record in records]
    if not all(ids) or len(set(ids)) < len(ids):
        ids = [str(position) for position in range(1, len(records) + 1)]
    return tuple(_item(id, record, files) for id, record in zip(ids, records, strict=True))


def needs_opinion(item: Item) -> bool:
    grave = item.severity in ("critical", "important")
    return item.bucket == "inside_only" or (item.bucket == "external_only" and grave)


def consultant(item: Item, items: Sequence[Item], seats: Sequence[Seat]) -> str | None:
    """A seat of another family, and if possible of one that found nothing in the run."""
    auditors = {each.family for each in items}
    others = [seat for seat in seats if seat.is_reader and seat.family != item.family]
    return min(others, key=lambda seat: seat.family in auditors).name if others else None


def source_for(item: Item, files: Mapping[str, str]) -> str:
    lines = _window(files.get(item.path or ""), item.line, _SENT_AROUND) or item.excerpt
    return "\n".join(f"{line.number}: {line.text}" for line in lines)


def carried(earlier: Sequence[Triaged], now: Sequence[Brief]) -> list[Decision]:
    """An earlier walk's decisions, under the ids that their findings have now."""
    known = dict(zip(_identities(earlier), earlier, strict=True))
    return [
        Decision(finding=item.id, decision=old.decision, note=old.note, by=old.by)
        for identity, item in zip(_identities(now), now, strict=True)
        if (old := known.get(identity)) and old.decision
    ]


def _identities(findings: Sequence[Brief]) -> Iterator[tuple[object, ...]]:
    seen: Counter[tuple[object, ...]] = Counter()
    for finding in findings:
        seen[finding.identity] += 1
        yield *finding.identity, seen[finding.identity]


def _item(id: str, record: Json, files: Mapping[str, str]) -> Item:
    named = {key: _text(record.get(key)) for key in _NAMING}
    line = record.get("line") if isinstance(record.get("line"), int) else None
    excerpt = record.get("excerpt") or _window(files.get(named["path"] or ""), line, _SHOWN_AROUND)
    return Item(
        id=id,
        title=_text(record.get("title")) or _text(record.get("message")) or "A finding",
        line=line,
        marks=tuple(_marks(record)),
        excerpt=tuple(excerpt),
        rationale=_text(record.get("rationale")) or _text(record.get("attack")) or "",
        remarks=tuple(_remarks(record)),
        same_as=tuple(map(str, record.get("same_as") or ())),
        **named,
    )


def _marks(record: Json) -> Iterator[str]:
    if tier := _text(record.get("tier")):
        yield f"{tier} tier"
    for key in ("dimension", "verdict" if record.get("verdict") else "status", "bucket"):
        if word := _text(record.get(key)):
            yield word.replace("_", " ")
    if record.get("waiver"):
        yield "waived"
    if record.get("side") == "old":
        yield "removed line"


def _remarks(record: Json) -> Iterator[tuple[str, str]]:
    if record.get("grounded") is False:
        yield "Not grounded", _text(record.get("grounding")) or "the source does not bear it out"
    for verdict in record.get("verdicts") or ():
        label = _VOTES.get(verdict.get("verdict"), "Judged by")
        yield f"{label} {verdict.get('seat')}", str(verdict.get("reason") or "")
    for key, label in _TOLD.items():
        if said := _text(record.get(key)):
            yield label, said
    for other in record.get("merged") or ():
        yield f"Also by {other.get('origin')} ({other.get('id')})", str(other.get("title"))
    yield from (("Note", str(note)) for note in record.get("notes") or ())


def _window(text: str | None, line: int | None, around: int) -> tuple[SourceLine, ...]:
    lines = split_lines(text or "")
    if not (line and 1 <= line <= len(lines)):
        return ()
    numbers = range(max(1, line - around), min(len(lines), line + around) + 1)
    return tuple(SourceLine(number=n, text=lines[n - 1][:_LONGEST_LINE]) for n in numbers)


def _text(value: Any) -> str | None:
    return value if isinstance(value, str) and value else None
