"""Blindspot's own part of `verify`."""

from crossjudge.engine.protocol import Evidence
from crossjudge.nodes.blindspot.case import Blindspot
from crossjudge.nodes.blindspot.rules.circularity import barred_families
from crossjudge.state.blindspot import BlindspotState
from crossjudge.state.checks import Check, CheckStatus
from crossjudge.text.documents import hash_of
from crossjudge.text.wording import listed, plural

BlindspotEvidence = Evidence[Blindspot, BlindspotState]


def same_subject(evidence: BlindspotEvidence) -> Check:
    def result(status: CheckStatus, detail: str) -> Check:
        return Check(name="same_subject", status=status, detail=detail)

    case, shown = evidence.case, evidence.start.subject.shown_sha256
    if hash_of(case.texts) != shown:
        return result("failed", "The stored files do not match shown_sha256.")
    if not (requests := [each for each in evidence.requests if each.stage == "audit"]):
        return result("not_applicable", "No model was asked.")
    for request in requests:
        _, part = case.readings[request.step.removeprefix("audit/")]
        text = case.parts[part].text
        if request.view["files"] != text or text not in request.prompt:
            return result("failed", f"{request.step} was shown other bytes than the rest.")
    size = f"{plural(len(case.texts), 'file')} in {plural(len(case.parts), 'part')}"
    return result("held", f"Each auditor was shown the target {shown[:12]}: {size}.")


def independent(evidence: BlindspotEvidence) -> Check:
    def result(status: CheckStatus, detail: str) -> Check:
        return Check(name="independent", status=status, detail=detail)

    def families(step: str) -> set[str]:
        return {each.seat.family for each in evidence.requests if each.step.startswith(step)}

    case = evidence.case
    if not case.is_circular:
        return result("not_applicable", "The audit is not circular, so no outsider was asked.")
    if not (external := families("audit/external")):
        return result("not_applicable", "Not independent, as the report says: no outsider sat.")
    barred = barred_families(case.input.ties, case.roles["inside"].family)
    if external & barred:
        return result("failed", "The external seat is of the inside seat's or the author's family.")
    detail = f"The external seat is from outside {listed(sorted(barred))}."
    if not case.input.ties.author.is_known:
        detail += " The author is unknown."
    if families("converge/") & (external | families("audit/inside")):
        detail += " An auditor's family did the matching, as the report says."
    return result("held", detail)
