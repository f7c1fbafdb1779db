"""A filter: its coverage table, and what its classifier's answers come to."""

import hashlib
import json
import re
from collections.abc import Iterator, Sequence
from typing import Literal

from crossjudge.nodes.challenge.rules.checklists import entry_named, key_of
from crossjudge.nodes.challenge.rules.replies import AttackDraft, ProbeReply
from crossjudge.state.challenge import Cell, Charge, Checklist, Coverage, Probe
from crossjudge.text.answers import arguments_of
from crossjudge.text.encoding import split_lines
from crossjudge.text.schemas import read_as

_ADMITS = re.compile(r"admit(?:ted)?|allow(?:ed)?|accept(?:ed)?")
_REFUSES = re.compile(r"refused?|den(?:y|ied)|reject(?:ed)?|block(?:ed)?")
_SHOWN_OF_AN_INPUT = 80


def charges_from(draft: AttackDraft, grammar: Checklist) -> Iterator[Charge]:
    """These are refuted like any other challenge."""
    for cell in draft.attack.cells:
        if cell.status == "unmodeled":
            entry = entry_named(cell.section, grammar)
            section = entry.title if entry else cell.section
            yield Charge(
                title=f"Unmodeled: {section}, as {cell.reader} reads it",
                dimension="missing_cases",
                severity="concern",
                impact="security",
                kind="unmodeled",
                reference=cell.reference or f"{grammar.path}:{entry.line if entry else 1}",
                attack="No check decides these inputs on purpose, so whether they pass is an"
                f" accident: {cell.inputs or section}",
                evidence="",
                signature=key_of(f"filter models {section} for {cell.reader}"),
                required_change="Model this part of the grammar, or refuse all that uses it.",
                entry=entry.id if entry else None,
            )
    for check in draft.checks:
        if check.list == "allow" and check.refuses_only_a_written_set:
            yield Charge(
                title="An allow-list check refuses only a hand-written set",
                dimension="security",
                severity="concern",
                impact="security",
                kind="hand_written_set",
                reference=check.reference or grammar.path,
                attack=f"Whatever its author did not think of is admitted. {check.reason}",
                evidence="",
                signature="allow-list-refuses-by-default",
                required_change="Admit what is known to be safe, and refuse all else.",
            )


def coverage_of(grammar: Checklist, cells: Sequence[Cell], readers: Sequence[str]) -> Coverage:
    """A cell that admits or refuses counts only if its deciding line exists."""
    columns: dict[str, str] = {}
    for name in (*readers, *(cell.reader for cell in cells)):
        columns.setdefault(key_of(name), name)
    table = [
        cell.model_copy(update={"section": entry.id, "reader": columns[key_of(cell.reader)]})
        for cell in cells
        if (entry := entry_named(cell.section, grammar))
    ]
    filled = {(c.section, c.reader) for c in table if c.grounded or c.status == "unmodeled"}
    return Coverage(
        sections=grammar.entries,
        readers=tuple(columns.values()),
        cells=tuple(table),
        missing=tuple(
            entry.id
            for entry in grammar.entries
            if not columns or any((entry.id, name) not in filled for name in columns.values())
        ),
    )


def generated_probes(output: str) -> list[Probe]:
    """A line is one input, unless it is a JSON object with "input". Raises MalformedReplyError."""
    probes = []
    for line in filter(None, split_lines(output.replace("\r\n", "\n"))):
        record = arguments_of(line) or {}
        said = dict(read_as(ProbeReply, record)) if "input" in record else {"input": line}
        probes.append(Probe(**said, source="generator"))
    return probes


def classified(code: int, stdout: str, stderr: str) -> Literal["admitted", "refused"] | None:
    """A crash also exits 1, so that is a refusal only if the program says so or is silent."""
    last = stdout.strip().rpartition("\n")[2].strip().lower()
    if _REFUSES.fullmatch(last):
        return "refused" if code in (0, 1) else None
    if code == 0:
        return "admitted" if not last or _ADMITS.fullmatch(last) else None
    return "refused" if code == 1 and not (stderr.strip() or stdout.strip()) else None


def probe_charge(probe: Probe, grammar: Checklist) -> Charge:
    entry = entry_named(probe.section or "", grammar)
    whole = json.dumps(probe.input)
    shown = whole if len(whole) <= _SHOWN_OF_AN_INPUT else whole[:_SHOWN_OF_AN_INPUT] + "…"
    return Charge(
        title=f"Wrongly admitted: {shown}" if probe.is_bypass else f"Test input {shown}",
        dimension="security",
        severity="blocker",
        impact="security",
        kind="probe",
        reference=f"{grammar.path}:{entry.line}" if entry else grammar.path,
        attack=probe.why or f"This input must be {probe.expected}.",
        evidence=f"The classifier {probe.result} {whole}.",
        signature=f"filter-refuses-{hashlib.sha256(whole.encode()).hexdigest()[:12]}",
        required_change="Refuse the whole class of this input, and keep it as a test.",
        entry=entry.id if entry else None,
    )
