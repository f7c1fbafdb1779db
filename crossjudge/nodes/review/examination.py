"""The stages `r2` and `escalate`: each judge rules on the other families' findings."""

from collections.abc import Mapping, Sequence

from crossjudge.nodes.asking import Asked, ask
from crossjudge.nodes.hearing import hear
from crossjudge.nodes.prompts import Prompt
from crossjudge.nodes.protocol import Node, Step
from crossjudge.nodes.review.case import Found, Review
from crossjudge.nodes.review.sources import sources_of, toolbox
from crossjudge.nodes.review.tallies import judge_summaries
from crossjudge.nodes.review.views import Allegation, JudgeView, verdicts_form
from crossjudge.nodes.sources import Sources
from crossjudge.rules.anonymity import without_names
from crossjudge.rules.grounding import is_quoted_from
from crossjudge.rules.normalising import Ballot
from crossjudge.state.base import Json
from crossjudge.state.findings import Verdict
from crossjudge.state.review import ReviewState, Ruling


async def _judge(step: Step, review: Review, state: ReviewState) -> Json:
    docket = review.docket(state, *review.hearings[step.branch])
    return {"rulings": {step.branch: await _hear(step, review, docket, "judge")}}


async def _tally(step: Step, review: Review, state: ReviewState) -> Json:
    return {"tallies": judge_summaries(review, state)}


async def _rejudge(step: Step, review: Review, state: ReviewState) -> Json:
    docket = review.docket(state, *review.hearings[step.branch])
    first = state.rulings[step.branch].verdicts
    ruling = await _hear(
        step, review, {i: docket[i] for i in docket if i in first}, "judge_strictly"
    )
    sources = sources_of(step, review)
    verdicts = {
        id: await _held_to_quote(verdict, docket[id], review, sources)
        for id, verdict in sorted(ruling.verdicts.items())
    }
    return {"strict_rulings": {step.branch: ruling.model_copy(update={"verdicts": verdicts})}}


async def _hear(step: Step, review: Review, docket: Mapping[str, Found], template: str) -> Ruling:
    judge, part = review.hearings[step.branch]
    allegations = {id: _allegation(review, found) for id, found in docket.items()}

    async def put(ids: list[str]) -> Asked[Ballot]:
        prompt = _prompt(review, part, [allegations[id] for id in ids], template)
        form = verdicts_form(ids, judge)
        return await ask(step, step.seats[judge], prompt, form, toolbox(review, part))

    beside = review.parts[part].text + review.input.conventions
    heard = await hear(step, step.seats[judge], allegations, put, beside=beside)
    return Ruling(verdicts=heard.rulings, unrecognized=heard.unrecognized, failure=heard.failure)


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


async def _held_to_quote(
    verdict: Verdict, found: Found, review: Review, sources: Sources
) -> Verdict:
    verdict = verdict.model_copy(update={"strict": True})
    if verdict.verdict != "confirm":
        return verdict
    paths = [found.lead.finding.path]
    if await sources.file(paths[0]) is None:
        paths = list(review.parts[found.lead.part].hunks)
    for path in paths:
        if (file := await sources.file(path)) and is_quoted_from(verdict.quote, file):
            return verdict
    reason = f"Confirmed without quoting a line of the source, so not counted. {verdict.reason}"
    return verdict.model_copy(update={"verdict": "abstain", "reason": reason})


def _with_a_docket(review: Review, state: ReviewState) -> list[str]:
    return [branch for branch, at in review.hearings.items() if review.docket(state, *at)]


def _low_signal(review: Review, state: ReviewState) -> list[str]:
    flagged = {tally.seat for tally in state.tallies or () if tally.low_signal}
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
        + (" (one-sided, so it rules again strictly)" if each.low_signal else "")
        for each in state.tallies or ()
        if each.judged or each.abstained or each.unrecognized
    ]


JUDGE = Node("judge", "r2", _judge, branches=_with_a_docket)
TALLY = Node("tally", "r2", _tally, digest=_digest)
REJUDGE = Node("rejudge", "escalate", _rejudge, branches=_low_signal)
