"""The gate's table: the first row that matches a sub-claim decides it."""

from typing import Literal, NamedTuple

from crossjudge.rules.claims.scoring import BLOCKS_BELOW, bin_of, is_observed
from crossjudge.state.claim import Scored, Testimony

Rule = Literal[
    "contradicted",
    "supported",
    "disagreement",
    "direct_check",
    "unverified",
    "verifier_failed",
    "observed",
    "not_observed",
    "rubric_only",
]

SUPPORTED_FLOOR = 90
_NEXT_BIN_DOWN = {"highly_probable": 79, "probable": 59, "possible": 29}
INTERNAL_DOMAINS = ("internal_system", "proprietary")


class Decision(NamedTuple):
    rule: Rule
    final_score: float
    blocks: bool


def by_evidence(sub_claim: Scored, testimony: Testimony | None) -> Decision:
    """`testimony` is None if the judge failed, or had no source."""
    if testimony is None:
        return decided("verifier_failed", sub_claim)
    weighty = any(quote.high_priority for quote in testimony.quotes)
    if testimony.support == "contradicted" and weighty:
        return decided("contradicted", sub_claim)
    if testimony.support == "supported" and weighty and not sub_claim.contradicted:
        return decided("supported", sub_claim, max(sub_claim.score, SUPPORTED_FLOOR))
    if testimony.support != "unverifiable":
        return decided("disagreement", sub_claim)
    niche = testimony.domain_match == "niche_or_proprietary"
    if is_observed(sub_claim) or sub_claim.domain in INTERNAL_DOMAINS or niche:
        return decided("direct_check", sub_claim)
    lower = _NEXT_BIN_DOWN.get(bin_of(sub_claim.score), sub_claim.score)
    return decided("unverified", sub_claim, lower)


def decided(rule: Rule, sub_claim: Scored, score: float | None = None) -> Decision:
    final = sub_claim.score if score is None else float(score)
    refuted = rule == "contradicted" or sub_claim.contradicted
    return Decision(
        rule, final, sub_claim.criticality == "critical" and (refuted or final < BLOCKS_BELOW)
    )
