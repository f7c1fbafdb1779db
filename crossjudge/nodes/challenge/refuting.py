"""The stage `refute`: the other family tests each challenge, and the two self-checks."""

from collections import Counter
from collections.abc import Sequence

from crossjudge.nodes.asking import Asked, ask
from crossjudge.nodes.challenge.case import Target
from crossjudge.nodes.challenge.prompting import refuter_prompt, target_view
from crossjudge.nodes.challenge.results import sorted_out
from crossjudge.nodes.challenge.views import Allegation, Rulings, refutations_form
from crossjudge.nodes.hearing import hear
from crossjudge.nodes.protocol import Node, Step
from crossjudge.rules.anonymity import without_names
from crossjudge.rules.challenge.weighing import needs_strictness, to_rate_again
from crossjudge.rules.text import tallied
from crossjudge.state.base import Json
from crossjudge.state.challenge import RULINGS, Challenge, ChallengeState, Hearing, Refutation

_STRICTLY, _RATE = "strictly/", "rate/"


async def _refute(step: Step, target: Target, state: ChallengeState) -> Json:
    challenges = state.attacks[step.branch].challenges
    hearing = await _hear(step, target, step.branch, challenges, ("refute", "refutations"))
    return {"refutations": {step.branch: hearing}}


async def _tally(step: Step, target: Target, state: ChallengeState) -> Json:
    return {"strict": needs_strictness(_first_refutations(state))}


async def _refute_strictly(step: Step, target: Target, state: ChallengeState) -> Json:
    branch = step.branch.removeprefix(_STRICTLY)
    tested = state.refutations[branch].rulings
    challenges = [each for each in state.attacks[branch].challenges if each.id in tested]
    hearing = await _hear(step, target, branch, challenges, ("refute_strictly", "refutations"))
    return {"strict_refutations": {branch: hearing}}


async def _weigh(step: Step, target: Target, state: ChallengeState) -> Json:
    neutral = {public: id for id, public in (state.ids or {}).items()}
    return {"to_rate": [neutral[id] for id in to_rate_again(sorted_out(target, state).findings)]}


async def _rate(step: Step, target: Target, state: ChallengeState) -> Json:
    id = step.branch.removeprefix(_RATE)
    branch, challenge = next(
        (branch, each)
        for branch, attack in target.attacks(state).items()
        for each in attack.challenges
        if each.id == id
    )
    return {"ratings": {id: await _hear(step, target, branch, [challenge], ("severity", "rate"))}}


async def _hear(
    step: Step, target: Target, branch: str, challenges: Sequence[Challenge], task: Sequence[str]
) -> Hearing:
    side, part = target.sorties[branch]
    seat = step.seats[target.refuter_of(side).name]
    shuffled = sorted(challenges, key=lambda each: each.id)
    allegations = {each.id: _allegation(target, branch, each) for each in shuffled}

    async def put(ids: list[str]) -> Asked[Rulings]:
        prompt = refuter_prompt(target, part, [allegations[id] for id in ids], task)
        form = refutations_form(ids, rating="rate" in task)
        return await ask(step, seat, prompt, form, target.toolbox())

    beside = "".join(dict(target_view(target, part)).values())
    heard = await hear(step, seat, allegations, put, beside=beside)
    return Hearing(rulings=heard.rulings, failure=heard.failure)


def _allegation(target: Target, branch: str, challenge: Challenge) -> Allegation:
    side, part = target.sorties[branch]

    def unsigned(text: str) -> str:
        return without_names(text, target.roles[side], target.parts.texts[part])

    found = "The place exists." if challenge.grounded else f"Not found: {challenge.grounding}."
    return Allegation(
        id=challenge.id,
        title=unsigned(challenge.title),
        dimension=challenge.dimension,
        severity=challenge.severity,
        impact=challenge.impact,
        reference=unsigned(", ".join((challenge.where, *challenge.occurrences))),
        quote=challenge.quote and unsigned(challenge.quote),
        attack=unsigned(challenge.attack),
        evidence=unsigned(challenge.evidence),
        checked=f"{found} {challenge.note or ''}".strip(),
    )


def _first_refutations(state: ChallengeState) -> list[Refutation]:
    return [each for hearing in state.refutations.values() for each in hearing.rulings.values()]


def _with_challenges(target: Target, state: ChallengeState) -> list[str]:
    return [branch for branch, attack in target.attacks(state).items() if attack.challenges]


def _too_agreeable(target: Target, state: ChallengeState) -> list[str]:
    heard = (b for b in _with_challenges(target, state) if state.refutations[b].rulings)
    return [_STRICTLY + branch for branch in heard if state.strict]


def _to_rate(target: Target, state: ChallengeState) -> list[str]:
    return [_RATE + id for id in state.to_rate or ()]


def _digest(target: Target, state: ChallengeState) -> list[str]:
    counts = Counter(each.verdict for each in _first_refutations(state))
    again = " (none refuted, so they are tested again, strictly)" if state.strict else ""
    return [tallied({each: counts[each] for each in RULINGS}) + again] if counts else []


REFUTE = Node("refute", "refute", _refute, branches=_with_challenges)
TALLY = Node("tally", "refute", _tally, digest=_digest)
REFUTE_STRICTLY = Node("refute_strictly", "refute", _refute_strictly, branches=_too_agreeable)
WEIGH = Node("weigh", "refute", _weigh)
RATE = Node("rate", "refute", _rate, branches=_to_rate)
