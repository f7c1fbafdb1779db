"""What a challenge did not check. Stages that a paused run has not reached have not failed."""

from collections import Counter
from collections.abc import Iterator, Sequence

from crossjudge.nodes.challenge.case import Target
from crossjudge.nodes.challenge.results import ruling_on
from crossjudge.nodes.notices import NEVER_ASKED, failed_seats
from crossjudge.rules.diffs import is_binary_format
from crossjudge.rules.text import listed, plural
from crossjudge.state.calls import Failure
from crossjudge.state.challenge import (
    Attack,
    Cause,
    ChallengeState,
    Coverage,
    CrossCheck,
    Probing,
    Side,
    Symptom,
)
from crossjudge.state.report import Notice

_ONE_FAMILY = "no seat is of another family than the attacker's"


def failures_of(target: Target, state: ChallengeState, side: Side) -> list[Failure]:
    def failure(attack: Attack | None) -> Failure | None:
        if attack and attack.declined and not target.declined(state):
            message = f"it declined ({attack.declined.reason.rstrip('.')})"
            return Failure(code="filter", message=message, cure="Fork the run from attack.")
        return attack.failure if attack else NEVER_ASKED

    branches = (name for name, (own, _) in target.sorties.items() if own == side)
    return [found for name in branches if (found := failure(state.attacks.get(name)))]


def cross_check_of(target: Target, state: ChallengeState) -> CrossCheck:
    """Its status alone."""
    if not (seat := target.roles.get("cross_check")):
        return CrossCheck(status="skipped")
    if not target.is_cross_checked:
        return CrossCheck(status="unavailable", error=_ONE_FAMILY)
    if state.ids is None:
        return CrossCheck(status="pending", seat=seat.name)
    if not (failures := failures_of(target, state, "cross_check")):
        return CrossCheck(status="done", seat=seat.name)
    unready = failures[0].code == "not_ready"
    return CrossCheck(
        status="unavailable" if unready else "failed", seat=seat.name, error=failures[0].message
    )


def unread(target: Target) -> list[str]:
    hidden = (f for f in target.changed if f.unread or (f.binary and not is_binary_format(f.path)))
    return sorted({*target.parts.overlong, *(file.path for file in hidden)})


def gaps(target: Target, state: ChallengeState) -> Iterator[Notice]:
    if paths := unread(target):
        yield Notice(
            code="file_unread",
            message=f"Not read in full: {listed(paths)}.",
            cure="Break up very long lines, and make a diff with --text.",
            degrades=True,
        )
    if "cross_check" in target.roles and not target.is_cross_checked:
        skip = "" if target.input.grammar else " or --no-cross-check"
        yield Notice(
            code="cross_check_unavailable",
            message=f"There was no cross-check: {_ONE_FAMILY}.",
            cure=f"Add a seat of another family, or pass --single-family{skip}.",
            degrades=True,
        )
    if state.ids is not None:
        sides: dict[Side, str] = {"attacker": "attack", "cross_check": "the cross-check"}
        for side, stage in sides.items():
            failures = failures_of(target, state, side)
            yield from failed_seats(stage, [(target.roles[side].name, each) for each in failures])
    if state.converged:
        yield from _untested(target, state)


def fix_gaps(symptoms: Sequence[Symptom], cause: Cause | None) -> Iterator[Notice]:
    left = [each.id for each in symptoms if each.status == "unverified"]
    if left := [*left, *([] if cause else ["the stated cause"])]:
        yield Notice(
            code="fix_unverified",
            message=f"No seat showed from the code whether the fix answers {listed(left, 20)}.",
            cure="Check that yourself, or fork the run from attack with another seat.",
            degrades=True,
        )


def filter_gaps(
    target: Target, coverage: Coverage, probing: Probing, cross_check: CrossCheck
) -> Iterator[Notice]:
    if rows := [f"{e.id} ({e.title})" for e in coverage.sections if e.id in coverage.missing]:
        yield Notice(
            code="coverage_missing",
            message=f"The coverage table lacks a grounded cell in {listed(rows, 20)}.",
            cure="Fork the run from attack, or give the attacker more tool_turns.",
            degrades=True,
        )
    controls = [probe for probe in probing.probes if probe.expected == "admitted"]
    if controls and all(probe.result == "refused" for probe in probing.probes):
        yield Notice(
            code="refuses_all",
            message="The classifier refused every input, harmless ones too, so it proves nothing.",
            cure="Check that it runs, and reads its standard input.",
            degrades=True,
        )
    answered = [probe for probe in probing.probes if probe.result]
    why, cure = list(probing.problems), "Make the command work, and resume the run."
    if cross_check.error:
        why.insert(0, f"the cross-check gave nothing: {cross_check.error.rstrip('.')}")
        cure = "If a provider will not write test inputs, supply them with --generator."
    if not target.input.commands:
        why.append("no classifier is named")
        cure = "Name the command with --classifier, or as `classifier` under [challenge]."
    elif not why and not any(probe.expected == "refused" for probe in answered):
        why.append("none of the inputs is one that must be refused")
        cure = "Fork the run from attack, or supply inputs with --generator."
    if why:
        yield Notice(
            code="probes_incomplete",
            message=f"The filter's test is not whole, with {plural(len(answered), 'probe')} run:"
            f" {'; '.join(why[:3])}.",
            cure=cure,
            degrades=True,
        )


def _untested(target: Target, state: ChallengeState) -> Iterator[Notice]:
    failures: list[tuple[str, Failure | None]] = []
    missing: Counter[str] = Counter()
    for branch, attack in target.attacks(state).items():
        seat = target.refuter_of(target.sorties[branch][0]).name
        for id in (challenge.id for challenge in attack.challenges):
            due = [(state.refutations, branch)]
            if state.strict and ruling_on(id, state.refutations, branch):
                due.append((state.strict_refutations, branch))
            if id in (state.to_rate or ()):
                due.append((state.ratings, id))
            for hearings, key in due:
                if ruling_on(id, hearings, key):
                    continue
                if failure := hearings[key].failure if key in hearings else NEVER_ASKED:
                    failures += [] if (seat, failure) in failures else [(seat, failure)]
                else:
                    missing[seat] += 1
    yield from failed_seats("refute", failures)
    for seat, count in missing.items():
        yield Notice(
            code="verdict_missing",
            message=f"Seat {seat} gave no usable verdict on {plural(count, 'challenge')}, though"
            " it was asked again.",
            cure="Resume the run to ask once more, or fork it from refute with another seat.",
            seat=seat,
            degrades=True,
        )
