"""The stage `observe`: commands that were allowed are run, and the rubric is applied again."""

import shlex
from collections.abc import Mapping
from contextlib import nullcontext
from pathlib import Path
from tempfile import TemporaryDirectory

from crossjudge.ledger.blobs import Raw
from crossjudge.nodes.asking import ask
from crossjudge.nodes.claim.case import Claim, for_observing, numbered
from crossjudge.nodes.claim.rubric import apply_rubric
from crossjudge.nodes.claim.views import Item, ProbeView, probes_form
from crossjudge.nodes.prompts import Prompt
from crossjudge.nodes.protocol import Node, Step
from crossjudge.rules.claims.replies import Split
from crossjudge.rules.claims.scoring import score
from crossjudge.rules.matching import similarity, stems
from crossjudge.rules.probes import is_allowed
from crossjudge.state.base import Json
from crossjudge.state.claim import (
    Assessment,
    ClaimState,
    CommandRun,
    Observation,
    Permission,
    Proposal,
    Rubric,
    Scored,
)
from crossjudge.state.report import Question

_MOST_OUTPUT_BYTES = 8_000
_SAME_WORDING = 0.8


async def _propose(step: Step, claim: Claim, state: ClaimState) -> Json:
    patterns = (each if isinstance(each, str) else shlex.join(each) for each in claim.input.allow)
    view = ProbeView(
        claim=claim.input.claim,
        sub_claims=_items(for_observing(state)),
        allowed="\n".join(patterns),
    )
    task = ("probes", "allowed") if claim.input.allow else ("probes",)
    asked = await ask(
        step, step.playing("observe"), Prompt(view, "system", "claim", task), probes_form()
    )
    return {"proposal": Proposal(probes=tuple(asked.answer or ()), failure=asked.failure)}


async def _permit(step: Step, claim: Claim, state: ClaimState) -> Json:
    assert state.proposal
    probes = {probe.argv: probe for probe in reversed(state.proposal.probes)}
    commands, questions = {}, []
    for number, argv in enumerate(dict.fromkeys(p.argv for p in state.proposal.probes), 1):
        question = Question(id=str(number), text=shlex.join(argv), why=probes[argv].why)
        permission: Permission = "allow_list"
        if not is_allowed(argv, claim.input.allow):
            answer = await step.approval(question)
            permission = "waiting" if answer is None else "approved" if answer else "refused"
        if permission == "waiting":
            questions.append(question)
        commands[question.id] = CommandRun(
            id=question.id, argv=argv, why=question.why, permission=permission
        )
    return {"commands": commands, "questions": questions}


async def _run(step: Step, claim: Claim, state: ClaimState) -> Json:
    command = state.commands[step.branch]
    if step.branch not in _permitted(claim, state):
        raise ValueError(f"Command {step.branch} was not allowed.")

    async def observe() -> Json:
        from crossjudge.providers.probes import run_probe

        given = claim.input
        with (
            TemporaryDirectory() if given.homeless else nullcontext(given.sources.folder) as folder
        ):
            seen = await run_probe(
                command.argv,
                Path(folder),
                timeout=given.command_timeout,
                most_bytes=_MOST_OUTPUT_BYTES,
                key_names=given.key_names,
            )
        return seen.model_dump() | {"output": Raw(seen.output)}

    seen = await step.recorder.value(step.place, "command", {"argv": command.argv}, observe)
    return {"commands": {step.branch: command.model_copy(update=seen)}}


async def _reassess(step: Step, claim: Claim, state: ClaimState) -> Json:
    first = numbered(state)
    if not (
        outputs := [_observation(each) for each in commands_of(state) if each.output is not None]
    ):
        return {"reassessment": state.rubric}
    observations = [*claim.input.observed, *outputs]
    asked = await apply_rubric(step, claim, "observe", observations, _items(first))
    if not (split := asked.answer):
        return {"reassessment": Rubric(failure=asked.failure)}
    matched, others = _matched(first, split)

    def rescored(assessment: Assessment) -> Scored:
        return score(assessment, observations, familiar=split.familiar)

    # A judge cannot drop, reword or demote a sub-claim now that it has seen the outcome.
    again = dict(first)
    for id, new in matched.items():
        fixed = first[id].model_dump(include={"text", "criticality", "domain"})
        again[id] = rescored(new.model_copy(update=fixed))
    added = (rescored(each) for each in others if each.contradicted)
    return {"reassessment": Rubric(familiar=split.familiar, sub_claims=(*again.values(), *added))}


def commands_of(state: ClaimState) -> list[CommandRun]:
    return sorted(state.commands.values(), key=lambda command: int(command.id))


def _permitted(claim: Claim, state: ClaimState) -> list[str]:
    return [each.id for each in commands_of(state) if each.permission in ("allow_list", "approved")]


def _observation(command: CommandRun) -> Observation:
    ending = command.problem or f"exit code {command.code}"
    return Observation(
        source=f"$ {shlex.join(command.argv)}",
        text=f"{(command.output or '').rstrip()}\n[{ending}]",
        succeeded=command.code == 0,
    )


def _items(sub_claims: Mapping[str, Scored]) -> tuple[Item, ...]:
    return tuple(Item(id=id, title=each.text) for id, each in sub_claims.items())


def _matched(
    first: Mapping[str, Scored], split: Split
) -> tuple[dict[str, Assessment], list[Assessment]]:
    """One to one: by the same text, then by id, then by nearly the same words."""
    pairs = sorted(
        (-likeness, position, id)
        for position, (given, new) in enumerate(zip(split.ids, split.sub_claims, strict=True))
        for id, old in first.items()
        if (
            likeness := 4 * (new.text == old.text)
            + 2 * (given == id)
            + similarity(stems(new.text), stems(old.text))
        )
        >= _SAME_WORDING
    )
    taken: dict[str, int] = {}
    for _, position, id in pairs:
        if id not in taken and position not in taken.values():
            taken[id] = position
    others = [each for n, each in enumerate(split.sub_claims) if n not in taken.values()]
    return {id: split.sub_claims[position] for id, position in taken.items()}, others


PROPOSE = Node("propose", "observe", _propose)
PERMIT = Node("permit", "observe", _permit)
RUN = Node("run", "observe", _run, branches=_permitted)
REASSESS = Node("reassess", "observe", _reassess)
