"""The stages `r2` and `escalate`: each judge rules on the other families' findings."""

import json
from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import count

from crossjudge.nodes.asking import ask
from crossjudge.nodes.prompts import Prompt
from crossjudge.nodes.protocol import Node, Step
from crossjudge.nodes.review.case import Found, Review
from crossjudge.nodes.review.sources import Sources, toolbox
from crossjudge.nodes.review.tallies import judge_summaries
from crossjudge.nodes.review.views import Allegation, JudgeView, verdicts_form
from crossjudge.rules.anonymity import without_names
from crossjudge.rules.grounding import is_quoted_from
from crossjudge.rules.tokens import most_tokens
from crossjudge.state.base import Json
from crossjudge.state.findings import Verdict
from crossjudge.state.review import ReviewState, Ruling

_MOST_PER_REQUEST = 25
# The templates, the schemas and a little room to read.
_PROMPT_TOKENS = 1500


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
    sources = Sources(step, review)
    verdicts = {
        id: await _held_to_quote(verdict, docket[id], review, sources)
        for id, verdict in sorted(ruling.verdicts.items())
    }
    return {"strict_rulings": {step.branch: ruling.model_copy(update={"verdicts": verdicts})}}


async def _hear(step: Step, review: Review, docket: Mapping[str, Found], template: str) -> Ruling:
    """Asks in batches until every finding has a verdict or has been asked about twice.

    Each batch is recorded. A resumed run therefore repeats the earlier requests exactly, even
    if a finder has since added findings, and pays only for what still lacks a verdict.
    """
    judge, part = review.hearings[step.branch]
    allegations = {id: _allegation(review, found) for id, found in docket.items()}
    verdicts: dict[str, Verdict] = {}
    asks: Counter[str] = Counter()
    asked_this_pass: set[str] = set()
    failed: set[str] = set()
    unrecognized, failure = 0, None
    for number in count():
        due = [
            allegation
            for id, allegation in allegations.items()
            if id not in verdicts and id not in failed
            if asks[id] < 2 or id not in asked_this_pass
        ]
        if not due and not step.recorder.knows(step.place, "batch", {"number": number}):
            break
        choice = {"ids": _fitting(review, judge, part, due), "pass": step.recorder.pass_id}
        batch = await step.value("batch", {"number": number}, choice.copy)
        if not (ids := [id for id in batch["ids"] if id in allegations]):
            continue
        asks.update(ids)
        if batch["pass"] == step.recorder.pass_id:
            asked_this_pass.update(ids)
        prompt = _prompt(review, part, [allegations[id] for id in ids], template)
        form = verdicts_form(ids, judge)
        asked = await ask(step, step.seats[judge], prompt, form, toolbox(review, part))
        if asked.answer is None:
            failure = asked.failure
            failed.update(ids)
        else:
            verdicts = asked.answer.verdicts | verdicts
            unrecognized += asked.answer.unrecognized
    return Ruling(verdicts=verdicts, unrecognized=unrecognized, failure=failure)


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


def _fitting(review: Review, judge: str, part: int, due: Sequence[Allegation]) -> list[str]:
    seat = review.seats[judge]
    taken = most_tokens(review.parts[part].text + review.input.conventions) + _PROMPT_TOKENS
    room = (seat.context_tokens - seat.max_tokens - taken) * 2 // 3
    ids: list[str] = []
    for allegation in due[:_MOST_PER_REQUEST]:
        room -= most_tokens(json.dumps(allegation.model_dump(), ensure_ascii=False))
        if room < 0 and ids:
            break
        ids.append(allegation.id)
    return ids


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
