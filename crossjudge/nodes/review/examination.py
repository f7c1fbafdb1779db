"""The stages `r2` and `escalate`: each judge rules on the other families' findings."""

from collections.abc import Mapping, Sequence

from crossjudge.nodes.asking import Asked, ask
from crossjudge.nodes.hearing import hear
from crossjudge.nodes.prompts import Prompt
from crossjudge.nodes.protocol import Node, Step
from crossjudge.nodes.review.case import Found, Review
from crossjudge.nodes.review.decoys import make_decoys
from crossjudge.nodes.review.sources import sources_of, toolbox
from crossjudge.nodes.review.tallies import judge_summaries
from crossjudge.nodes.review.views import Allegation, JudgeView, verdicts_form
from crossjudge.nodes.sources import Sources
from crossjudge.rules.anonymity import without_names
from crossjudge.rules.grounding import is_quoted_from
from crossjudge.rules.normalising import Ballot
from crossjudge.rules.splitting import Part
from crossjudge.state.base import Json
from crossjudge.state.decoys import Decoy
from crossjudge.state.findings import Verdict
from crossjudge.state.review import ReviewState, Ruling


async def _judge(step: Step, review: Review, state: ReviewState) -> Json:
    docket = review.docket(state, *review.hearings[step.branch])
    decoys = await make_decoys(step, review, state, docket)
    return {"rulings": {step.branch: await _hear(step, review, docket, decoys, "judge")}}


async def _tally(step: Step, review: Review, state: ReviewState) -> Json:
    return {"tallies": judge_summaries(review, state)}


async def _rejudge(step: Step, review: Review, state: ReviewState) -> Json:
    docket = review.docket(state, *review.hearings[step.branch])
    first = state.rulings[step.branch]
    docket = {id: found for id, found in docket.items() if id in first.verdicts}
    decoys = {id: decoy for id, decoy in first.decoys.items() if decoy.verdict}
    ruling = await _hear(step, review, docket, decoys, "judge_strictly")
    part, sources = review.parts[review.hearings[step.branch][1]], sources_of(step, review)
    verdicts = {
        id: await _held_to_quote(verdict, docket[id].lead.finding.path, part, sources)
        for id, verdict in sorted(ruling.verdicts.items())
    }
    # A decoy counts as the judge ruled on it: confirming one without a quote is no better.
    return {"strict_rulings": {step.branch: ruling.model_copy(update={"verdicts": verdicts})}}


async def _hear(
    step: Step,
    review: Review,
    docket: Mapping[str, Found],
    decoys: Mapping[str, Decoy],
    template: str,
) -> Ruling:
    judge, part = review.hearings[step.branch]
    mixed = [_allegation(review, found) for found in docket.values()]
    mixed += [Allegation(id=id, **d.draft.model_dump(exclude={"fix"})) for id, d in decoys.items()]
    allegations = {each.id: each for each in sorted(mixed, key=lambda each: each.id)}

    async def put(ids: list[str]) -> Asked[Ballot]:
        prompt = _prompt(review, part, [allegations[id] for id in ids], template)
        form = verdicts_form(ids, judge)
        return await ask(step, step.seats[judge], prompt, form, toolbox(review, part))

    beside = review.parts[part].text + review.input.conventions
    heard = await hear(step, step.seats[judge], allegations, put, beside=beside)
    said = heard.rulings
    return Ruling(
        verdicts={id: verdict for id, verdict in said.items() if id in docket},
        decoys={
            id: each.model_copy(update={"verdict": said.get(id)}) for id, each in decoys.items()
        },
        unrecognized=heard.unrecognized,
        failure=heard.failure,
    )


def _allegation(review: Review, found: Found) -> Allegation:
    finding, origin = found.lead.finding, review.seats[found.finder.seat]

    def unsigned(text: str) -> str:
        return without_names(text, origin, review.parts[found.lead.part].text)

    return Allegation(
        id=found.lead.id,
        title=unsigned(finding.title),
        path=finding.path,
        line=finding.line,
        severity=finding.severity,
        category=finding.category,
        rationale=unsigned(finding.rationale),
        quote=finding.quote if finding.grounded or not finding.quote else unsigned(finding.quote),
    )


def _prompt(review: Review, part: int, allegations: Sequence[Allegation], template: str) -> Prompt:
    on_conventions = any(each.category == "convention" for each in allegations)
    conventions = review.input.conventions if on_conventions else ""
    view = JudgeView(
        diff=review.parts[part].text, conventions=conventions, allegations=tuple(allegations)
    )
    task = ("conventions", template, "rule") if conventions else (template, "rule")
    return Prompt(view, "system", "diff", task)


async def _held_to_quote(verdict: Verdict, cited: str, part: Part, sources: Sources) -> Verdict:
    verdict = verdict.model_copy(update={"strict": True})
    if verdict.verdict != "confirm":
        return verdict
    for path in part.hunks if await sources.file(cited) is None else [cited]:
        if (file := await sources.file(path)) and is_quoted_from(verdict.quote, file):
            return verdict
    reason = f"Confirmed without quoting a line of the source, so not counted. {verdict.reason}"
    return verdict.model_copy(update={"verdict": "abstain", "reason": reason})


def _with_a_docket(review: Review, state: ReviewState) -> list[str]:
    return [branch for branch, at in review.hearings.items() if review.docket(state, *at)]


def _in_doubt(review: Review, state: ReviewState) -> list[str]:
    flagged = {tally.seat for tally in state.tallies or () if tally.needs_strict_pass}
    return [
        branch
        for branch, (judge, _) in review.hearings.items()
        if judge in flagged and branch in state.rulings and state.rulings[branch].verdicts
    ]


def _digest(review: Review, state: ReviewState) -> list[str]:
    return [
        f"{each.seat}: confirmed {each.confirmed}, refuted {each.refuted},"
        f" abstained {each.abstained}"
        + (f", {each.unrecognized} unrecognized" if each.unrecognized else "")
        + (" (one-sided)" if each.low_signal else "")
        + (f"; decoys confirmed: {each.decoys_confirmed} of {each.decoys}" if each.decoys else "")
        + (", so it rules again strictly" if each.needs_strict_pass else "")
        for each in state.tallies or ()
        if each.judged or each.abstained or each.unrecognized
    ]


JUDGE = Node("judge", "r2", _judge, branches=_with_a_docket)
TALLY = Node("tally", "r2", _tally, digest=_digest)
REJUDGE = Node("rejudge", "escalate", _rejudge, branches=_in_doubt)
