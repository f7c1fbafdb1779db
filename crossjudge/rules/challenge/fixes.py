"""After a fix: what the seats' answers on the symptoms and the cause come to."""

from collections.abc import Iterator, Sequence

from crossjudge.rules.challenge.lists import entry_named
from crossjudge.state.challenge import Attack, Charge, Checklist, Symptom, SymptomAnswer, Tested


def charges_from(attack: Attack, symptoms: Checklist) -> Iterator[Charge]:
    """These are refuted like any other challenge."""
    for answer in attack.symptoms:
        if answer.status == "remaining":
            entry = entry_named(answer.id, symptoms)
            yield Charge(
                title=f"Symptom remains: {entry.title if entry else answer.id}",
                dimension="root_cause",
                severity="blocker",
                impact="user_visible",
                kind="remaining_symptom",
                reference=answer.reference or f"{symptoms.path}:{entry.line if entry else 1}",
                attack=answer.reason,
                evidence="",
                signature=f"symptom-{(entry or answer).id.lower()}-is-resolved",
                required_change="Remove the cause of this symptom.",
                entry=entry.id if entry else None,
            )
    if attack.cause and attack.cause.verdict == "mismatch":
        yield Charge(
            title="The stated cause does not fit what the diff changes",
            dimension="root_cause",
            severity="concern",
            impact="internal",
            kind="wrong_cause",
            reference=attack.cause.reference or symptoms.path,
            attack=attack.cause.reason,
            evidence="",
            signature="fix-addresses-its-stated-cause",
            required_change="Correct the diagnosis, or change the code that it blames.",
        )


def symptom_statuses(
    symptoms: Checklist, answers: Sequence[SymptomAnswer], challenges: Sequence[Tested]
) -> Iterator[Symptom]:
    """One seat's `remaining` outweighs the other's `resolved`, until it is refuted."""
    for entry in symptoms.entries:
        claims = [c for c in challenges if c.kind == "remaining_symptom" and c.entry == entry.id]
        own = [each for each in answers if entry_named(each.id, symptoms) == entry]
        ranked = [
            *(("remaining", c.where, c.attack) for c in claims if c.verdict != "refuted"),
            *(("resolved", a.reference, a.reason) for a in own if a.status == "resolved"),
            *(("resolved", c.where, c.refutation) for c in claims if c.grounded),
            *(("unverified", a.reference, a.reason) for a in own),
            ("unverified", None, None),
        ]
        found = dict(zip(("status", "reference", "reason"), ranked[0], strict=True))
        yield Symptom.model_validate({"id": entry.id, "title": entry.title} | found)
