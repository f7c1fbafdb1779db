"""The start of the stage `refute`: test inputs go to the user's classifier, as data."""

from collections.abc import Sequence

from crossjudge.ledger.recorder import Effect, Result
from crossjudge.nodes.challenge.case import Target
from crossjudge.nodes.challenge.grounding import Grounder
from crossjudge.nodes.protocol import Node, Step
from crossjudge.rules.challenge.filters import is_bypass, probe_charge
from crossjudge.rules.text import plural
from crossjudge.state.base import Json
from crossjudge.state.challenge import ChallengeState, Probe, Probing


async def _probe(step: Step, target: Target, state: ChallengeState) -> Json:
    grammar, commands = target.input.grammar, target.input.commands
    if not (grammar and commands):
        return {"probing": Probing()}
    written = [probe for attack in target.attacks(state).values() for probe in attack.probes]
    tried = await _tried(step, target, written) if written or commands.generator else Probing()
    grounder = Grounder(step, target)
    challenges = [
        await grounder.challenge(f"P{number}", probe_charge(probe, grammar))
        for number, probe in enumerate((each for each in tried.probes if each.result), 1)
    ]
    return {"probing": dict(tried) | {"challenges": challenges}}


async def _tried(step: Step, target: Target, written: Sequence[Probe]) -> Probing:
    """One effect, since the log may hold a generated input only once it is masked."""
    commands = target.input.commands
    assert commands

    async def perform(effect: Effect) -> Result:
        from crossjudge.providers.classifying import CommandError, Prober

        await effect.begin()
        prober = Prober(commands, target.input.key_names)
        try:
            given = await prober.generated() if commands.generator else written
            probes = await prober.classify(list({(p.input, p.expected): p for p in given}.values()))
            errors = dict.fromkeys(each.error for each in probes if each.error)
            tried = Probing(probes=tuple(probes), problems=tuple(errors))
        except CommandError as error:
            tried = Probing(problems=(str(error),))
        return await effect.end(ok=not tried.problems, value=tried.model_dump(mode="json"))

    request = {"probes": [each.model_dump(mode="json") for each in written]}
    result = await step.recorder.perform(step.place, "classifier", request, perform)
    return Probing.model_validate(result.value)


def _digest(target: Target, state: ChallengeState) -> list[str]:
    if not (probes := [p for p in (state.probing or Probing()).probes if p.result]):
        return []
    return [f"{plural(len(probes), 'probe')}, {sum(map(is_bypass, probes))} wrongly admitted"]


PROBE = Node("probe", "refute", _probe, digest=_digest)
