"""The stages `route` and `rubric`."""

from collections.abc import Sequence

from crossjudge.nodes.asking import Asked, ask
from crossjudge.nodes.claim.case import Claim, numbered
from crossjudge.nodes.claim.views import ClaimView, Item, RubricView, route_form, rubric_form
from crossjudge.nodes.prompts import Prompt
from crossjudge.nodes.protocol import Node, Step
from crossjudge.rules.claims.replies import Split
from crossjudge.rules.claims.scoring import rubric_verdict, score, with_a_critical
from crossjudge.rules.text import plural
from crossjudge.state.base import Json
from crossjudge.state.claim import ClaimState, Kind, Mode, Observation, Routing, Rubric

_MODES: dict[Kind, Mode] = {"public": "full", "internal": "direct", "mixed": "mixed"}


async def _route(step: Step, claim: Claim, state: ClaimState) -> Json:
    if claim.input.mode:
        return {"routing": Routing(mode=claim.input.mode, reason="Chosen with --mode.")}
    prompt = Prompt(ClaimView(claim=claim.input.claim), "system", "claim", ("route",))
    asked = await ask(step, step.playing("route"), prompt, route_form())
    if asked.answer is None:
        return {"routing": Routing(failure=asked.failure)}
    kind, reason = asked.answer
    return {"routing": Routing(mode=_MODES[kind], reason=reason)}


async def _rubric(step: Step, claim: Claim, state: ClaimState) -> Json:
    asked = await apply_rubric(step, claim, "rubric", claim.input.observed)
    if not (split := asked.answer):
        return {"rubric": Rubric(failure=asked.failure)}
    scored = [
        score(each, claim.input.observed, familiar=split.familiar)
        for each in with_a_critical(split.sub_claims)
    ]
    return {"rubric": Rubric(familiar=split.familiar, sub_claims=tuple(scored))}


async def apply_rubric(
    step: Step,
    claim: Claim,
    role: str,
    observations: Sequence[Observation],
    known: Sequence[Item] = (),
) -> Asked[Split]:
    lens = step.start.templates[f"lens/{claim.input.lens}"] if claim.input.lens else ""
    view = RubricView(
        claim=claim.input.claim,
        lens=lens,
        observations="\n".join(f"=== {each.source}\n{each.text}" for each in observations),
        sub_claims=tuple(known),
    )
    wanted = {"observations": observations, "rubric": True, "lens": lens, "rubric_again": known}
    task = (*(name for name, given in wanted.items() if given), "rubric_reply")
    form = rubric_form(with_ids=bool(known))
    return await ask(step, step.playing(role), Prompt(view, "system", "claim", task), form)


def _route_digest(claim: Claim, state: ClaimState) -> list[str]:
    return [f"mode {state.routing.mode}"] if state.routing and state.routing.mode else []


def _rubric_digest(claim: Claim, state: ClaimState) -> list[str]:
    if not (sub_claims := list(numbered(state).values())):
        return []
    critical = sum(each.criticality == "critical" for each in sub_claims)
    counts = f"{plural(len(sub_claims), 'sub-claim')}, {critical} critical"
    return [f"{counts}; the rubric says {rubric_verdict(sub_claims)}"]


ROUTE = Node("route", "route", _route, digest=_route_digest)
RUBRIC = Node("score", "rubric", _rubric, digest=_rubric_digest)
