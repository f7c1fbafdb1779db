"""The rubric's arithmetic. A judge supplies labels, and can only ever lower a score with them."""

import re
from collections.abc import Sequence

from crossjudge.rules.quoting import is_quoted_in
from crossjudge.state.claim import (
    Assessment,
    Bin,
    EvidenceType,
    Flag,
    Observation,
    RubricVerdict,
    Scored,
    Stability,
)

TYPE_CAPS: dict[EvidenceType, int] = {
    "direct_obs": 98,
    "compare_obs": 95,
    "secondhand": 92,
    "inference": 90,
}
FLAG_CAPS: dict[Flag, int] = {
    "timing_only": 70,
    "confound": 70,
    "pattern_only": 70,
    "hedged": 45,
    "unsourced_specific": 30,
}
UNFAMILIAR_CAP = 60
FACTORS: dict[Stability, float] = {"high": 1, "medium": 0.8, "low": 0.5}
BLOCKS_BELOW, FAILS_BELOW, PASSES_FROM = 60, 70, 80
UNOBSERVED_CAP, CONTRADICTED_CAP = 59, 29

# A number, date, price or model id; a URL or endpoint; a citation; or a name inside a sentence.
_SPECIFIC = re.compile(r"\d|://|(?:^|\s)/\w|§|\bet al\b|[a-z,] [A-Z]\w|[a-z][A-Z]")


def score(assessment: Assessment, observations: Sequence[Observation], *, familiar: bool) -> Scored:
    kind, source, limits = assessment.evidence_type, None, []
    if kind in ("direct_obs", "compare_obs") or assessment.contradicted:
        source = _source_of(assessment, observations)
    if kind in ("direct_obs", "compare_obs") and not source:
        kind = "secondhand"
        limits.append("its observation was not found, so it counts as secondhand")
    caps: dict[str, int] = {kind: TYPE_CAPS[kind]}
    caps |= {flag: FLAG_CAPS[flag] for flag in assessment.flags}
    caps |= {} if familiar else {"unfamiliar": UNFAMILIAR_CAP}
    lowest = min(assessment.confidence, *caps.values())
    limits += [f"{name} caps it at {cap}" for name, cap in caps.items() if cap == lowest]
    if (factor := FACTORS[assessment.stability]) < 1:
        limits.append(f"{assessment.stability} stability multiplies it by {factor}")
    changes = {
        "evidence_type": kind,
        "specific": assessment.specific or bool(_SPECIFIC.search(assessment.text)),
        "observed_in": source,
        "score": round(lowest * factor, 6),
        "limits": tuple(limits),
    }
    return Scored.model_validate(dict(assessment) | changes)


def with_a_critical(assessments: Sequence[Assessment]) -> list[Assessment]:
    """If none is marked critical, all are."""
    if any(each.criticality == "critical" for each in assessments):
        return list(assessments)
    return [each.model_copy(update={"criticality": "critical"}) for each in assessments]


def is_observed(sub_claim: Scored) -> bool:
    return sub_claim.evidence_type in ("direct_obs", "compare_obs")


def after_observing(sub_claim: Scored) -> Scored:
    """In direct mode only what was seen counts."""
    if sub_claim.contradicted and sub_claim.observed_in:
        capped = _capped(sub_claim, CONTRADICTED_CAP, "the output contradicts it")
        return capped.model_copy(update={"evidence_type": "compare_obs"})
    if sub_claim.criticality == "critical" and not is_observed(sub_claim):
        return _capped(sub_claim, UNOBSERVED_CAP, "it could not be verified from here")
    return sub_claim


def needs_a_check(sub_claim: Scored) -> bool:
    """Every critical sub-claim does, unless it was observed and scores well."""
    settled = is_observed(sub_claim) and sub_claim.score >= PASSES_FROM
    return sub_claim.criticality == "critical" and not settled


def bin_of(score: float) -> Bin:
    if score > 95:
        return "near_certain"
    if score >= 80:
        return "highly_probable"
    if score >= 60:
        return "probable"
    return "possible" if score >= 30 else "very_unlikely"


def rubric_verdict(sub_claims: Sequence[Scored]) -> RubricVerdict:
    lowest = min(each.score for each in sub_claims if each.criticality == "critical")
    if lowest < FAILS_BELOW:
        return "fail"
    return "pass" if lowest >= PASSES_FROM else "needs_more_info"


def _source_of(assessment: Assessment, observations: Sequence[Observation]) -> str | None:
    """A command that failed can contradict a sub-claim, but never bear one out."""
    usable = (each for each in observations if each.succeeded or assessment.contradicted)
    quote = assessment.observation or ""
    return next((each.source for each in usable if is_quoted_in(quote, each.text)), None)


def _capped(sub_claim: Scored, cap: int, why: str) -> Scored:
    changes = {"score": min(sub_claim.score, float(cap)), "limits": (*sub_claim.limits, why)}
    return sub_claim.model_copy(update=changes)
