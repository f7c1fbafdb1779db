"""The stage `evidence`: each sub-claim is checked against sources, alone."""

from collections import Counter

from crossjudge.nodes.asking import ask
from crossjudge.nodes.claim.case import Claim, for_evidence
from crossjudge.nodes.claim.research import Research
from crossjudge.nodes.claim.views import EvidenceView, evidence_form
from crossjudge.nodes.prompts import Prompt
from crossjudge.nodes.protocol import Node, Step
from crossjudge.rules.claims.sources import domains_to_try, held_to, should_ask_again
from crossjudge.rules.text import tallied
from crossjudge.state.base import Json
from crossjudge.state.calls import Failure, SeatError
from crossjudge.state.claim import ClaimState, Inquiry, Scored, Sources, Testimony
from crossjudge.state.seats import Seat

NO_SOURCE = Failure(
    code="not_ready",
    message="no source of evidence is configured",
    cure="Pass --evidence, set [claim.search], or give the role a model with its own search.",
)


async def _inquire(step: Step, claim: Claim, state: ClaimState) -> Json:
    try:
        inquiry = Inquiry(testimony=await _testimony(step, claim, for_evidence(state)[step.branch]))
    except SeatError as error:
        inquiry = Inquiry(failure=error.failure)
    return {"inquiries": {step.branch: inquiry}}


async def _gather(step: Step, claim: Claim, state: ClaimState) -> Json:
    return {"gathered": True}


async def _testimony(step: Step, claim: Claim, sub_claim: Scored) -> Testimony:
    sources, seat = claim.input.sources, step.playing("evidence")
    if not (sources.has_files or sources.search or seat.searches):
        raise SeatError(NO_SOURCE)
    research = Research(claim, reaches_web=bool(sources.search or seat.searches))
    view = EvidenceView(sub_claim=sub_claim.text, domain=sub_claim.domain)
    prompt = Prompt(view, "system", "sub_claim", ("evidence", "evidence_reply"))
    first = await _hear(step, seat, prompt, research, sources)
    if not should_ask_again(first):
        return first
    view = view.model_copy(update={"tried": tuple(each.location for each in first.sources_checked)})
    domains = domains_to_try(first, sources) if seat.searches else ()
    prompt = Prompt(view, "system", "sub_claim", ("evidence", "requery", "evidence_reply"), domains)
    second = await _hear(step, seat, prompt, research, sources)
    dropped = tuple(dict.fromkeys((*first.dropped, *second.dropped)))
    return second.model_copy(update={"asked_again": True, "dropped": dropped})


async def _hear(
    step: Step, seat: Seat, prompt: Prompt, research: Research, sources: Sources
) -> Testimony:
    toolbox = research if sources.has_files or sources.search else None
    asked = await ask(step, seat, prompt, evidence_form(), toolbox)
    if asked.answer is None:
        assert asked.failure
        raise SeatError(asked.failure)
    research.cited(asked.citations)
    await research.open_quoted(step, (quote.location for quote in asked.answer.quotes))
    return held_to(asked.answer, research.seen, sources)


def _digest(claim: Claim, state: ClaimState) -> list[str]:
    inquiries = (state.inquiries[id] for id in for_evidence(state))
    counts = Counter(each.testimony.support if each.testimony else "failed" for each in inquiries)
    return [tallied(counts)] if counts else []


INQUIRE = Node("inquire", "evidence", _inquire, branches=lambda _, state: list(for_evidence(state)))
GATHER = Node("gather", "evidence", _gather, digest=_digest)
