"""Each challenge with what became of it, however far the run has got."""

from collections.abc import Iterator, Mapping

from crossjudge.nodes.challenge.case import Target
from crossjudge.rules.challenge.filters import is_bypass
from crossjudge.rules.challenge.weighing import Sorted, sort_out
from crossjudge.state.base import Json
from crossjudge.state.challenge import Challenge, ChallengeState, Hearing, Refutation, Tested


def sorted_out(target: Target, state: ChallengeState) -> Sorted:
    return sort_out(tested(target, state), (name for name, _ in target.input.signatures))


def tested(target: Target, state: ChallengeState) -> list[Tested]:
    if target.declined(state):
        return []
    argued = (
        _argued(target, state, branch, challenge)
        for branch, attack in target.attacks(state).items()
        for challenge in attack.challenges
    )
    return [*argued, *_probed(target, state)]


def ruling_on(id: str, hearings: Mapping[str, Hearing], branch: str) -> Refutation | None:
    return hearings[branch].rulings.get(id) if branch in hearings else None


def _argued(target: Target, state: ChallengeState, branch: str, challenge: Challenge) -> Tested:
    side, id = target.sorties[branch][0], challenge.id
    seat = target.roles[side]
    fields: Json = {"id": (state.ids or {}).get(id, id), "source": side}
    strict = ruling_on(id, state.strict_refutations, branch)
    if refutation := strict or ruling_on(id, state.refutations, branch):
        fields |= {
            "verdict": refutation.verdict,
            "refuter": target.refuter_of(side).name,
            "refutation": refutation.attempt,
            "unstated_fact": refutation.unstated_fact,
            "strict": bool(strict),
            "status": "rejected" if refutation.verdict == "refuted" else "confirmed",
        }
    if (rating := ruling_on(id, state.ratings, id)) and rating.severity:
        fields |= {"severity": rating.severity, "rating": rating.attempt}
    return Tested(**dict(challenge) | fields, origin=seat.name, family=seat.family)


def _probed(target: Target, state: ChallengeState) -> Iterator[Tested]:
    """The classifier's answer is the whole test, and no model can argue it away."""
    if not state.probing:
        return
    answered = (each for each in state.probing.probes if each.result)
    for probe, challenge in zip(answered, state.probing.challenges, strict=True):
        seat = target.roles.get(probe.source)
        meant = "as it should" if probe.result == probe.expected else "though it should not"
        yield Tested(
            **dict(challenge),
            source=probe.source,
            origin=seat.name if seat else probe.source,
            family=seat.family if seat else None,
            verdict="stands" if is_bypass(probe) else "refuted",
            refuter="classifier",
            refutation=f"It {probe.result} the input, {meant}.",
            status="confirmed" if is_bypass(probe) else "rejected",
        )
