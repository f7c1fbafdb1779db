"""From tested challenges to findings: severity, tiers, merging, the self-checks and the gate."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from crossjudge.nodes.challenge.rules.checklists import key_of
from crossjudge.state.challenge import (
    SEVERITIES,
    TIERS,
    Charge,
    Finding,
    Impact,
    Refutation,
    Severity,
    Tested,
    Tier,
)
from crossjudge.text.similarity import Remark, grouped, links
from crossjudge.text.wording import plural

FEWEST_FOR_A_PATTERN = 3
_FEWEST_FOR_DOUBT = 8
# These are blockers by rule, so no rating lowers them.
_ALWAYS_BLOCKERS = ("remaining_symptom", "new_symptom", "probe")


class Sorted(NamedTuple):
    """Every challenge is in exactly one of these."""

    findings: list[Finding]
    decisions: list[Finding]
    refuted: list[Tested]


def tier_of(severity: Severity, impact: Impact) -> Tier:
    if severity == "blocker":
        return "security" if impact == "security" else "critical"
    if severity == "concern":
        return "high" if impact in ("security", "user_visible", "data_integrity") else "medium"
    return "nit" if impact == "none" else "low"


def counted(severities: Mapping[str, int]) -> str:
    return ", ".join(plural(severities[each], each) for each in SEVERITIES if severities.get(each))


def held_to_its_kind(charge: Charge, *, after_a_fix: bool) -> Charge:
    if charge.kind == "process":
        return charge.model_copy(update={"severity": "concern"})
    if charge.kind == "new_symptom":
        return charge.model_copy(
            update={"severity": "blocker"} if after_a_fix else {"kind": "defect"}
        )
    return charge


def needs_strictness(refutations: Sequence[Refutation]) -> bool:
    enough = len(refutations) >= _FEWEST_FOR_DOUBT
    return enough and all(each.verdict != "refuted" for each in refutations)


def to_rate_again(findings: Sequence[Finding]) -> list[str]:
    if len(findings) < 2 or any(finding.severity != "blocker" for finding in findings):
        return []
    return [
        each.id
        for finding in findings
        for each in (finding, *finding.merged)
        if each.severity == "blocker" and each.verdict and each.kind not in _ALWAYS_BLOCKERS
    ]


def sort_out(challenges: Sequence[Tested], signatures: Iterable[str]) -> Sorted:
    """A blocker that is not refuted blocks, even untested or waiting for a person."""
    known = {key_of(name): name for name in signatures}
    left = [each for each in challenges if each.verdict != "refuted"]
    return Sorted(
        _with_likenesses(_merged([each for each in left if not _is_for_a_person(each)], known)),
        _merged([each for each in left if _is_for_a_person(each)], known),
        [each for each in challenges if each.verdict == "refuted"],
    )


def convergences(findings: Sequence[Finding]) -> list[tuple[str, ...]]:
    """The ids of what both seats found: under one signature, or in like words."""
    groups = (
        [each.id for each in (finding, *finding.merged)] + list(finding.same_as)
        for finding in findings
        if finding.same_as or len(_sources(finding)) > 1
    )
    merged: dict[str, set[str]] = {}
    for group in groups:
        together = set(group).union(*(merged.get(id, ()) for id in group))
        merged |= dict.fromkeys(together, together)
    return sorted({tuple(sorted(ids)) for ids in merged.values()})


def _is_for_a_person(challenge: Tested) -> bool:
    return challenge.verdict == "weakened" and bool(challenge.unstated_fact)


def _merged(challenges: Sequence[Tested], known: dict[str, str]) -> list[Finding]:
    def rank(each: Tested) -> tuple[int, bool, bool]:
        tier = TIERS.index(tier_of(each.severity, each.impact))
        return tier, each.verdict != "stands", not each.grounded

    groups: dict[str, list[Tested]] = {}
    for each in sorted(challenges, key=rank):
        groups.setdefault(key_of(each.signature), []).append(each)
    return [
        Finding(
            **dict(lead.model_copy(update={"signature": known.get(key, lead.signature)})),
            tier=tier_of(lead.severity, lead.impact),
            maps_to=known.get(key),
            new=key not in known,
            references=tuple(
                dict.fromkeys(r for c in (lead, *others) for r in (c.reference, *c.occurrences))
            ),
            merged=tuple(others),
            blocks=lead.severity == "blocker",
        )
        for key, (lead, *others) in groups.items()
    ]


def _with_likenesses(findings: list[Finding]) -> list[Finding]:
    """The two seats are blind to each other, so they seldom choose the same signature."""
    alone = [each for each in findings if len(_sources(each)) == 1 and each.kind != "probe"]
    remarks = [Remark(each.source, f"{each.title} {each.attack}") for each in alone]
    same = {
        alone[index].id: tuple(alone[other].id for other in group if other != index)
        for group in grouped([each.finder for each in remarks], links(remarks))
        for index in group
    }
    return [each.model_copy(update={"same_as": same.get(each.id, ())}) for each in findings]


def _sources(finding: Finding) -> set[str]:
    return {each.source for each in (finding, *finding.merged)}
