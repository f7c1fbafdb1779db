"""The challenge's own part of `verify`."""

from hashlib import sha256

from crossjudge.engine.protocol import Evidence
from crossjudge.nodes.challenge.case import Target
from crossjudge.state.challenge import ChallengeState
from crossjudge.state.checks import Check, CheckStatus
from crossjudge.text.wording import plural

ChallengeEvidence = Evidence[Target, ChallengeState]


def same_subject(evidence: ChallengeEvidence) -> Check:
    status, detail = _same_subject(evidence)
    return Check(name="same_subject", status=status, detail=detail)


def independent(evidence: ChallengeEvidence) -> Check:
    status, detail = _independent(evidence)
    return Check(name="independent", status=status, detail=detail)


def _same_subject(evidence: ChallengeEvidence) -> tuple[CheckStatus, str]:
    target, shown = evidence.case, evidence.start.subject.shown_sha256
    if sha256(target.input.text.encode()).hexdigest() != shown:
        return "failed", "The stored target does not match shown_sha256."
    if not evidence.requests:
        return "not_applicable", "No model was asked."
    branches = _branches_by_id(evidence)
    for request in evidence.requests:
        about = [branches[each["id"]] for each in request.view.get("challenges", ())]
        for branch in about or [request.step.partition("/")[2]]:
            text = target.parts.texts[target.attack_branches[branch][1]]
            if request.view["target"] != text or text not in request.prompt:
                return "failed", f"{request.step} was shown other bytes than the rest."
    return "held", f"Every seat was shown the target {shown[:12]}."


def _independent(evidence: ChallengeEvidence) -> tuple[CheckStatus, str]:
    target, branches = evidence.case, _branches_by_id(evidence)
    if not target.is_independent:
        return "not_applicable", "Not independent, as the report says: one family sat."
    tested = set()
    for request in evidence.requests:
        for each in request.view.get("challenges", ()):
            side, _ = target.attack_branches[branches[each["id"]]]
            if target.roles[side].family == request.seat.family:
                return "failed", f"{request.step} tested a challenge of its own family."
            tested.add(each["id"])
    if not tested:
        return "not_applicable", "No challenge was tested."
    return "held", f"{plural(len(tested), 'challenge')} went only to the other family."


def _branches_by_id(evidence: ChallengeEvidence) -> dict[str, str]:
    return {
        challenge.id: branch
        for state in evidence.states
        for branch, attack in state.attacks.items()
        for challenge in attack.challenges
    }
