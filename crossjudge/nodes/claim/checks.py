"""The claim's own part of `verify`."""

from crossjudge.engine.checks import shown_alike
from crossjudge.engine.protocol import Evidence
from crossjudge.nodes.claim.case import Claim, for_evidence
from crossjudge.state.checks import Check, CheckStatus
from crossjudge.state.claim import ClaimState
from crossjudge.text.wording import plural

ClaimEvidence = Evidence[Claim, ClaimState]


def same_subject(evidence: ClaimEvidence) -> Check:
    return shown_alike(evidence, "claim", evidence.case.input.claim)


def isolated(evidence: ClaimEvidence) -> Check:
    def result(status: CheckStatus, detail: str) -> Check:
        return Check(name="isolated", status=status, detail=detail)

    if not (requests := [each for each in evidence.requests if each.stage == "evidence"]):
        return result("not_applicable", "The evidence judge was not asked.")
    allowed = {
        (f"evidence/{id}", each.text, each.domain)
        for state in evidence.states
        for id, each in for_evidence(state).items()
    }
    for request in requests:
        view = request.view
        if view.keys() != {"sub_claim", "domain", "tried"} or (
            (request.step, view["sub_claim"], view["domain"]) not in allowed
        ):
            return result("failed", f"{request.step} saw more than a sub-claim and its domain.")
    count = plural(len(requests), "request")
    return result("held", f"In {count} the evidence judge saw one sub-claim and its domain.")


def independent(evidence: ClaimEvidence) -> Check:
    families = {
        stage: {each.seat.family for each in evidence.requests if each.stage == stage}
        for stage in ("rubric", "evidence")
    }
    status: CheckStatus = "held"
    detail = "The rubric and the evidence were judged by different families."
    if not families["evidence"]:
        status, detail = "not_applicable", "The evidence judge was not asked."
    elif not evidence.case.is_independent:
        status, detail = "not_applicable", "Not independent, as the report says: one family sat."
    elif families["rubric"] & families["evidence"]:
        status, detail = "failed", "One family judged both the rubric and the evidence."
    return Check(name="independent", status=status, detail=detail)
