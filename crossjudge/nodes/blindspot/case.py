"""A blindspot run's target, its parts, who does what, and what the auditors have found so far."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from crossjudge.engine.anonymity import neutral_id
from crossjudge.nodes.blindspot.rules import Pairing, circularity_of, pair_up
from crossjudge.state.blindspot import (
    Auditor,
    AuditStatus,
    AuditSummary,
    BlindspotInput,
    BlindspotState,
)
from crossjudge.state.findings import Grounded
from crossjudge.state.runs import RunStart
from crossjudge.state.seats import Seat
from crossjudge.text.documents import TextPart, split_texts
from crossjudge.text.splitting import Split

AUDITORS: tuple[Auditor, ...] = ("inside", "external")


class Found(NamedTuple):
    id: str
    # What the matcher knows it by.
    alias: str
    auditor: Auditor
    finding: Grounded


class Blindspot:
    def __init__(self, start: RunStart) -> None:
        self.input = BlindspotInput.model_validate(start.input)
        self.texts = {file.path: file.text for file in self.input.files}
        self._shown = start.subject.shown_sha256
        self.roles = start.seats_by_role
        self.circularity = circularity_of(self.input.ties, self.roles["inside"].family)
        self.is_circular = self.circularity.verdict != "none"
        due = AUDITORS if self.is_circular else AUDITORS[:1]
        self.auditors: dict[Auditor, Seat] = {r: self.roles[r] for r in due if r in self.roles}

    @cached_property
    def split(self) -> Split[TextPart]:
        return split_texts(self.texts, self.input.part_tokens)

    @property
    def parts(self) -> list[TextPart]:
        return self.split.parts

    @cached_property
    def readings(self) -> dict[str, tuple[Auditor, int]]:
        """The audit's branches: an auditor and a part."""
        parts = range(len(self.parts))
        return {self.branch(each, n): (each, n) for each in self.auditors for n in parts}

    def branch(self, auditor: Auditor, part: int) -> str:
        return auditor if len(self.parts) == 1 else f"{auditor}/{part + 1}"

    def has_read(self, state: BlindspotState, auditor: Auditor, part: int) -> bool:
        reading = state.readings.get(self.branch(auditor, part))
        return reading is not None and reading.failure is None

    def found(self, state: BlindspotState, auditor: Auditor) -> Iterator[Found]:
        """In an order that does not depend on which part was answered first."""
        number = 0
        for part in range(len(self.parts)):
            reading = state.readings.get(self.branch(auditor, part))
            for position, finding in enumerate(reading.findings if reading else ()):
                number += 1
                alias = neutral_id(self._shown, auditor, str(part), position)
                yield Found(f"{auditor}-{number}", alias, auditor, finding)

    def summary(self, state: BlindspotState, auditor: Auditor, *, over: bool) -> AuditSummary:
        """Until the stage is `over`, a part without an answer has not failed."""
        status: AuditStatus
        if not (seat := self.auditors.get(auditor)):
            status = "unavailable" if self.is_circular else "not_needed"
        elif all(self.has_read(state, auditor, part) for part in range(len(self.parts))):
            status = "done"
        else:
            status = "failed" if over else "pending"
        findings = sum(1 for _ in self.found(state, auditor))
        name = seat.name if seat else None
        return AuditSummary(auditor=auditor, seat=name, status=status, findings=findings)

    def audits(self, state: BlindspotState) -> tuple[AuditSummary, ...]:
        return state.audits or tuple(self.summary(state, each, over=False) for each in AUDITORS)


def why_unmatched(audits: Sequence[AuditSummary]) -> str | None:
    reasons = {
        "failed": "the {} audit failed",
        "pending": "the {} audit has not finished",
        "unavailable": "there was no {} seat",
        "not_needed": "no {} audit was needed",
    }
    found = [reasons[each.status].format(each.auditor) for each in audits if each.status != "done"]
    empty = [f"the {each.auditor} audit found nothing" for each in audits if not each.findings]
    return " and ".join(found or empty) or None


def pairing(case: Blindspot, state: BlindspotState) -> Pairing:
    """By the findings' aliases."""
    inside, external = ([each.alias for each in case.found(state, side)] for side in AUDITORS)
    return pair_up(inside, external, (p for each in state.matches.values() for p in each.pairs))
