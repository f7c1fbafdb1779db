"""The review's own part of `verify`."""

import hashlib

from crossjudge.engine.protocol import Evidence
from crossjudge.nodes.review.case import Review
from crossjudge.nodes.review.decoys.results import decoy_ids
from crossjudge.state.checks import Check, CheckStatus
from crossjudge.state.review import ReviewState
from crossjudge.text.families import infer_family
from crossjudge.text.wording import plural

ReviewEvidence = Evidence[Review, ReviewState]


def same_subject(evidence: ReviewEvidence) -> Check:
    def result(status: CheckStatus, detail: str) -> Check:
        return Check(name="same_subject", status=status, detail=detail)

    review, shown = evidence.case, evidence.start.subject.shown_sha256
    if hashlib.sha256(review.input.diff.encode()).hexdigest() != shown:
        return result("failed", "The stored diff does not match shown_sha256.")
    if not evidence.requests:
        return result("not_applicable", "No model was asked.")
    for request in evidence.requests:
        branches = review.searches if request.stage == "r1" else review.judge_branches
        _, part = branches[request.step.partition("/")[2]]
        text = review.parts[part].text if part is not None else None
        if text is None or request.view["diff"] != text or text not in request.prompt:
            return result("failed", f"{request.step} was shown other bytes than the rest.")
    split = f", in the same {len(review.parts)} parts" if len(review.parts) > 1 else ""
    return result("held", f"Every seat was shown the diff {shown[:12]}{split}.")


def independent(evidence: ReviewEvidence) -> Check:
    def result(status: CheckStatus, detail: str) -> Check:
        return Check(name="independent", status=status, detail=detail)

    review = evidence.case
    if review.input.single_family:
        return result("not_applicable", "Not independent: the run was made with --single-family.")
    origins = {
        found.lead.id: review.family(found.finder)
        for state in evidence.states
        for found in review.found(state)
    }
    judged: set[str] = set()
    for request in evidence.requests:
        if not (allegations := request.view.get("allegations")):
            continue
        branch = request.step.partition("/")[2]
        decoys = {id for state in evidence.states for id in decoy_ids(review, state, branch)}
        for allegation in (each for each in allegations if each["id"] not in decoys):
            if allegation["id"] not in origins:
                return result("failed", f"{request.step} judged a finding that no finder made.")
            if origins[allegation["id"]] == request.seat.family:
                return result("failed", f"{request.step} judged a finding of its own family.")
            judged.add(allegation["id"])
    if not judged:
        return result("not_applicable", "Nothing was judged.")
    detail = f"{plural(len(judged), 'finding')} went only to judges of other families."
    asked = {request.seat.name: request.seat for request in evidence.requests}
    if declared := [n for n, seat in asked.items() if infer_family(seat.label) != seat.family]:
        detail += f" These seats' families are as declared, not inferred: {', '.join(declared)}."
    return result("held", detail)
