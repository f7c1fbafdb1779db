"""A review's decoys: making them, and what the judges made of them."""

from collections.abc import Iterator, Mapping, Sequence

from crossjudge.engine.protocol import Step
from crossjudge.nodes.review.case import Found, Review
from crossjudge.nodes.review.decoys import decoys_for
from crossjudge.state.findings import Vote
from crossjudge.state.report import Notice
from crossjudge.state.review import Decoy, DecoyResult, JudgeSummary, ReviewState
from crossjudge.text.wording import plural


async def make_decoys(
    step: Step, review: Review, state: ReviewState, findings: Mapping[str, Found]
) -> dict[str, Decoy]:
    """Only the findings to imitate are recorded, since a resumed run may have more of them.

    The decoys are derived again on each pass, so `verify` proves that they carry nothing else.
    """
    if not review.input.decoys:
        return {}
    judge, part = review.judge_branches[step.branch]
    imitated = await step.value("decoy_models", {}, lambda: list(findings))
    real = [findings[id].lead.finding for id in imitated if id in findings]
    return decoys_for(
        str(state.seed), judge, review.parts[part], review.by_path, real, review.input.decoys
    )


def decoy_results(review: Review, state: ReviewState) -> Iterator[DecoyResult]:
    for branch, (judge, _) in review.judge_branches.items():
        first, strict = state.rulings.get(branch), state.strict_rulings.get(branch)
        for id, decoy in sorted(first.decoys.items()) if first else ():
            yield DecoyResult(
                id=id,
                judge=judge,
                kind=decoy.kind,
                place=f"{decoy.draft.path}:{decoy.draft.line}",
                truth=decoy.truth,
                verdict=_vote(decoy),
                strict_verdict=_vote(strict.decoys.get(id) if strict else None),
            )


def decoy_notices(
    review: Review, state: ReviewState, judges: Sequence[JudgeSummary]
) -> Iterator[Notice]:
    if not review.input.decoys or (review.parts and state.tallies is None):
        return
    results = list(decoy_results(review, state))
    for judge in judges:
        own = [each for each in results if each.judge == judge.seat]
        lists = sum(review.judge_branches[branch][0] == judge.seat for branch in state.rulings)
        if judge.decoys_confirmed:
            yield _caught(judge, own)
        if dodged := sum(each.verdict == "abstain" for each in own):
            yield Notice(
                code="decoy_abstained",
                message=f"Seat {judge.seat} abstained on {dodged} of {plural(len(own), 'decoy')},"
                " although the diff refutes each.",
                seat=judge.seat,
                prominent=not judge.decoys,
            )
        if not lists:
            message = f"Seat {judge.seat} had no finding to rule on, so it was shown no decoy."
            yield Notice(code="no_decoys", message=message, seat=judge.seat)
        elif not own:
            message = (
                f"No decoy could be made from this diff, so seat {judge.seat} was not tested for"
                " rubber-stamping."
            )
            yield Notice(code="no_decoys", message=message, seat=judge.seat, prominent=True)
        elif len(own) < (wanted := lists * review.input.decoys):
            message = f"The diff gave only {len(own)} of {wanted} decoys for seat {judge.seat}."
            yield Notice(code="few_decoys", message=message, seat=judge.seat)
    if not judges:
        yield Notice(code="no_decoys", message="No judge was called, so no decoy was shown.")


def _caught(judge: JudgeSummary, own: Sequence[DecoyResult]) -> Notice:
    message = (
        f"Seat {judge.seat} confirmed {judge.decoys_confirmed} of {plural(judge.decoys, 'decoy')},"
        " and decoys are false by construction."
    )
    again = sum(each.strict_verdict == "confirm" for each in own)
    if any(each.strict_verdict for each in own):
        message += f" Under the strict prompt it confirmed {again or 'none'}."
    return Notice(
        code="decoy_confirmed",
        message=message,
        cure="Check what it confirmed yourself, or fork the run from r2 with another judge.",
        seat=judge.seat,
        prominent=bool(again),
    )


def _vote(decoy: Decoy | None) -> Vote | None:
    return decoy.verdict.verdict if decoy and decoy.verdict else None
