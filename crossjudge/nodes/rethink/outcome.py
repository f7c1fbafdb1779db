"""What a rethink's state comes to, and its report."""

from crossjudge.engine.outcomes import claim_command, failed_seats
from crossjudge.engine.protocol import Conclusion
from crossjudge.state.document import Block, Bullets, Heading, Layout, Paragraph, Verbatim
from crossjudge.state.rethink import Lane, RethinkInput, RethinkReport, RethinkState

_ADVICE, _COLD = "the approach", "the problem, solved cold"
_QUESTIONS: dict[Lane, str] = {
    "premise": "Is this the right problem?",
    "approach": "Is this the right way?",
    "fresh": "Does someone who sees only the problem come out the same?",
}


def conclude(given: RethinkInput, state: RethinkState) -> Conclusion:
    found, notices = state.examination, []
    if state.failure:
        stage, seat, failure = state.failure
        notices = list(failed_seats(stage, [(seat, failure)]))
    return Conclusion(
        finished=bool(found or state.failure),
        blocks=False,
        subject_read=bool(found),
        asked=[_ADVICE, _COLD] if given.lane == "fresh" else [_ADVICE],
        checked=[work for work, done in ((_ADVICE, found), (_COLD, state.cold_answer)) if done],
        notices=notices,
        fields={
            "lane": given.lane,
            "verdict": found and found.verdict,
            "summary": found and found.summary,
            "points": found.points if found else (),
            "reframing": found and found.reframing,
            "cold_answer": state.cold_answer,
            "claim_commands": [claim_command(c) for c in (found.factual_claims if found else ())],
        },
    )


def lay_out(report: RethinkReport) -> Layout:
    blocks: list[Block] = []
    if report.points:
        blocks.append(
            Bullets([f"{each.title.rstrip('.')}: {each.detail}" for each in report.points])
        )
    for title, text in (("Reframed", report.reframing), ("The cold answer", report.cold_answer)):
        blocks += [Heading(title), Paragraph(text)] if text else []
    if report.claim_commands:
        blocks += [Heading("Facts that this rests on"), Verbatim("\n".join(report.claim_commands))]
    return Layout(
        summary=report.summary or "There is no advice yet.",
        subject=f"Lane: {report.lane}. {_QUESTIONS[report.lane]} This is advice, and no gate.",
        blocks=blocks,
        verdict=report.verdict.upper() if report.verdict else None,
    )
