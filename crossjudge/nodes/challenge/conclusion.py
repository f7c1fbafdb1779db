"""The stage `converge`, and what a challenge's state comes to."""

from collections.abc import Iterator, Sequence

from crossjudge.nodes.challenge import gaps
from crossjudge.nodes.challenge.case import Target
from crossjudge.nodes.challenge.results import sorted_out, tested
from crossjudge.nodes.notices import NOT_INDEPENDENT
from crossjudge.nodes.protocol import Conclusion, Node, Step
from crossjudge.rules.challenge.filters import coverage_of
from crossjudge.rules.challenge.fixes import symptom_statuses
from crossjudge.rules.challenge.weighing import Sorted, convergences
from crossjudge.rules.text import listed, plural
from crossjudge.state.base import Json
from crossjudge.state.challenge import (
    TIERS,
    ChallengeState,
    Confidence,
    CrossCheck,
    Decline,
    Probing,
    Side,
)
from crossjudge.state.report import Notice


async def _converge(step: Step, target: Target, state: ChallengeState) -> Json:
    return {"converged": True}


CONVERGE = Node("converge", "converge", _converge)


def conclude(target: Target, state: ChallengeState) -> Conclusion:
    declined, results = target.declined(state), sorted_out(target, state)
    cross_check = _cross_check(target, state, results)
    variant_fields, unanswered = _variants(target, state, cross_check)
    faults = [_unsupported(declined)] if declined else [*gaps.gaps(target, state), *unanswered]
    standing = [*results.findings, *results.decisions]
    attacks = [] if declined else target.attacks(state).values()
    sides: set[Side] = {side for side, _ in target.sorties.values()}
    read_by_one = any(not gaps.failures_of(target, state, side) for side in sides)
    return Conclusion(
        finished=state.converged,
        blocks=state.converged and any(each.blocks for each in standing),
        # No flag may turn a missing row or an unverified symptom into a pass.
        subject_read=read_by_one and not (declined or unanswered or gaps.unread(target)),
        notices=[*faults, *([] if declined else _remarks(target, state, results))],
        fields={
            "target": target.input.target,
            "status": "unsupported" if declined else "in_scope",
            "reason": declined and declined.reason,
            "owner": declined and declined.owner,
            "summary": _summary(target, state, "attacker"),
            "findings": results.findings,
            "refuted": results.refuted,
            "solid": list(dict.fromkeys(line for each in attacks for line in each.solid)),
            "decisions": results.decisions,
            "cross_check": cross_check,
            "tiers": {tier: sum(f.tier == tier for f in results.findings) for tier in TIERS},
            "confidence": _confidence(target, state, faults),
            "independent": target.is_independent,
            "parts": len(target.parts.texts),
            "blast_radius": state.blast_radius,
            **variant_fields,
        },
    )


def _unsupported(declined: Decline) -> Notice:
    return Notice(
        code="unsupported",
        message=f"Nothing was challenged: {declined.reason.rstrip('.')}.",
        cure="Give a plan, a design or a diff.",
        degrades=True,
    )


def _summary(target: Target, state: ChallengeState, side: Side) -> str:
    return "\n\n".join(filter(None, (a.summary for a in target.attacks(state, side).values())))


def _cross_check(target: Target, state: ChallengeState, results: Sorted) -> CrossCheck:
    standing = [*results.findings, *results.decisions]
    own = (c for each in standing for c in (each, *each.merged) if c.source == "cross_check")
    probes = (state.probing or Probing()).challenges
    found = {
        "summary": _summary(target, state, "cross_check") or None,
        "findings": tuple(each.id for each in own),
        "converges": tuple(convergences(standing)),
        "probes": len(probes) if target.input.grammar else None,
    }
    return gaps.cross_check_of(target, state).model_copy(update=found)


def _variants(
    target: Target, state: ChallengeState, cross_check: CrossCheck
) -> tuple[Json, list[Notice]]:
    """Their fields of the report, and what they leave unanswered."""
    given, attacks = target.input, target.attacks(state).values()
    fields: Json = dict.fromkeys(("symptoms", "cause", "coverage", "probes"))
    notices: list[Notice] = []
    if given.symptoms:
        answers = [answer for attack in attacks for answer in attack.symptoms]
        symptoms = list(symptom_statuses(given.symptoms, answers, tested(target, state)))
        causes = (attack.cause for attack in attacks if attack.cause)
        cause = min(causes, key=lambda each: each.verdict != "mismatch", default=None)
        fields |= {"symptoms": symptoms, "cause": cause}
        notices += gaps.fix_gaps(symptoms, cause)
    if given.grammar:
        cells = [cell for attack in attacks for cell in attack.cells]
        coverage = coverage_of(given.grammar, cells, given.readers)
        probing = state.probing or Probing()
        fields |= {"coverage": coverage, "probes": probing.probes}
        notices += gaps.filter_gaps(target, coverage, probing, cross_check)
    return fields, notices if state.converged else []


def _remarks(target: Target, state: ChallengeState, results: Sorted) -> Iterator[Notice]:
    if not target.is_independent:
        yield NOT_INDEPENDENT
    if (radius := state.blast_radius) and radius.status != "built":
        message = f"The blast radius could not be built: {radius.reason}."
        cure = None if target.has_code else "Run it in a git repository, or pass --code FOLDER."
        yield Notice(code="no_blast_radius", message=message, cure=cure)
    if state.strict:
        count = sum(len(hearing.rulings) for hearing in state.refutations.values())
        message = f"None of {count} challenges was refuted, so all were tested again, strictly."
        yield Notice(code="none_refuted", message=message)
    if state.to_rate:
        lowered = [f.id for f in results.findings if f.rating and f.severity != "blocker"]
        message = "Every finding was a blocker, so each was rated again, alone."
        message += f" Lowered: {listed(lowered, 20)}." if lowered else ""
        if unrated := [f.id for f in results.findings if state.converged and not f.rating]:
            message += f" No new rating: {listed(unrated, 20)}."
        yield Notice(code="all_blockers", message=message, prominent=bool(lowered))
    if ids := [each.id for each in results.decisions if each.blocks]:
        message = (
            f"{plural(len(ids), 'blocker')} will stand or fall by a fact that the target does not"
            f" state: {listed(ids)}."
        )
        cure = "State it in the target, and challenge that again."
        yield Notice(code="decision_blocks", message=message, cure=cure)
    probes = (state.probing or Probing()).probes
    if probes and all((each.expected, each.result) == ("refused", "refused") for each in probes):
        message = "No input was harmless, so a classifier that refuses everything would pass too."
        cure = 'Have a --generator print one with "expected": "admitted".'
        yield Notice(code="no_control", message=message, cure=cure, prominent=True)


def _confidence(target: Target, state: ChallengeState, faults: Sequence[Notice]) -> Confidence:
    """Low if the check is not whole; medium if it was narrower than it can be."""
    radius, attacks = state.blast_radius, target.attacks(state).values()
    opened = any(each.reads for each in attacks)
    limits = {
        "The code: there was no repository to read.": not target.has_code,
        "The code: no seat opened it while attacking.": target.has_code and not opened,
        "What depends on the target: there is no blast radius.": not radius or radius.reason,
        "A second attack: the cross-check was skipped.": "cross_check" not in target.roles,
        "Another family's view: one family checked itself.": not target.is_independent,
        "The target as a whole: it was read in parts.": len(target.parts.texts) > 1,
    }
    narrowed = [line for line, applies in limits.items() if applies]
    lines = [*(notice.message for notice in faults), *narrowed]
    if radius and (left_out := [*radius.other_languages, *radius.unread]):
        lines.append(f"Imports in {listed(left_out)}.")
    lines += [line for each in attacks for line in each.not_examined]
    return Confidence(
        level="low" if faults or not state.converged else "medium" if narrowed else "high",
        not_examined=tuple(dict.fromkeys(lines)),
    )
