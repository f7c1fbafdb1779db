"""The stages `scope` and `attack`: the blast radius, then each side's challenges, blind."""

import secrets
from collections import Counter

from crossjudge.nodes.asking import ask
from crossjudge.nodes.challenge.case import Target
from crossjudge.nodes.challenge.grounding import Grounder
from crossjudge.nodes.challenge.prompting import attack_prompt
from crossjudge.nodes.challenge.views import challenges_form
from crossjudge.nodes.protocol import Node, Step
from crossjudge.rules.anonymity import neutral_id
from crossjudge.rules.challenge import filters, fixes
from crossjudge.rules.challenge.radius import blast_radius, unavailable
from crossjudge.rules.challenge.weighing import counted, held_to_its_kind
from crossjudge.rules.text import plural
from crossjudge.state.base import Json
from crossjudge.state.challenge import Attack, BlastRadius, ChallengeState
from crossjudge.state.errors import UsageError

_LETTERS = {"attacker": "A", "cross_check": "X"}


async def _scope(step: Step, target: Target, state: ChallengeState) -> Json:
    def build() -> Json:
        return _radius_of(target).model_dump(mode="json")

    return {
        "seed": await step.value("seed", {}, lambda: secrets.token_hex(16)),
        "blast_radius": await step.value("blast_radius", {}, build),
    }


def _radius_of(target: Target) -> BlastRadius:
    if not target.has_code:
        return unavailable("there is no repository to read")
    changed = [path for file in target.changed for path in (file.path, file.old_path) if path]
    document = "" if changed else target.input.text
    try:
        code = target.repository
        return blast_radius(code.paths(), code.unmasked, changed=changed, document=document)
    except UsageError as error:
        return unavailable(f"the repository could not be read ({error.cause})")


async def _attack(step: Step, target: Target, state: ChallengeState) -> Json:
    assert state.blast_radius
    given, (side, part) = target.input, target.sorties[step.branch]
    prompt = attack_prompt(target, side, part, state.blast_radius)
    form, tools = challenges_form(prompt.task), target.toolbox()
    asked = await ask(step, step.playing(side), prompt, form, tools)
    if not (put := asked.answer):
        return {"attacks": {step.branch: Attack(failure=asked.failure)}}
    charges = [held_to_its_kind(each, after_a_fix=bool(given.symptoms)) for each in put.charges]
    charges += fixes.charges_from(put.attack, given.symptoms) if given.symptoms else ()
    charges += filters.charges_from(put, given.grammar) if given.grammar else ()
    grounder = Grounder(step, target)
    reads = {"reads": tools.uses if tools else 0}
    grounded = {
        "challenges": [
            await grounder.challenge(neutral_id(str(state.seed), side, str(part), position), each)
            for position, each in enumerate(charges)
        ],
        "symptoms": [await grounder.symptom(each) for each in put.attack.symptoms],
        "cells": [await grounder.cell(each) for each in put.attack.cells],
    }
    return {"attacks": {step.branch: dict(put.attack) | grounded | reads}}


async def _collect(step: Step, target: Target, state: ChallengeState) -> Json:
    numbers: Counter[str] = Counter()
    ids = {}
    for branch, attack in target.attacks(state).items():
        letter = _LETTERS[target.sorties[branch][0]]
        for challenge in attack.challenges:
            numbers[letter] += 1
            ids[challenge.id] = f"{letter}{numbers[letter]}"
    return {"ids": ids}


def _scope_digest(target: Target, state: ChallengeState) -> list[str]:
    assert state.blast_radius
    radius = state.blast_radius
    if radius.status != "built":
        return [f"no blast radius: {radius.reason}"]
    size = f"{plural(radius.modules, 'module')}, {plural(radius.imports, 'import')}"
    return [f"{size}; the target touches {len(radius.touched)}"]


def _attack_digest(target: Target, state: ChallengeState) -> list[str]:
    """A side that never answered is left out: it did not find nothing."""
    counts: dict[str, Counter[str]] = {}
    for branch, attack in target.attacks(state).items():
        if not attack.failure and not attack.declined:
            own = counts.setdefault(target.sorties[branch][0], Counter())
            own.update(each.severity for each in attack.challenges)
    return [
        f"{target.roles[side].name}: {plural(own.total(), 'challenge')}"
        + (f" ({counted(own)})" if own else "")
        for side, own in counts.items()
    ]


SCOPE = Node("scope", "scope", _scope, digest=_scope_digest)
ATTACK = Node("attack", "attack", _attack, branches=lambda target, _: list(target.sorties))
COLLECT = Node("collect", "attack", _collect, digest=_attack_digest)
