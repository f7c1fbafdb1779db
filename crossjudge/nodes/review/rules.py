"""Counting the judges' verdicts."""

from collections import Counter

from crossjudge.engine.outcomes import is_low_signal
from crossjudge.nodes.review.case import Found, Review
from crossjudge.state.findings import Verdict
from crossjudge.state.review import JudgeSummary, ReviewState


def verdicts_on(review: Review, state: ReviewState, found: Found) -> list[Verdict]:
    """A strict verdict replaces the judge's first."""
    verdicts = []
    for judge in review.judges_of(found.finder):
        branch = review.branch(judge, found.lead.part)
        for rulings in (state.strict_rulings, state.rulings):
            if branch in rulings and (verdict := rulings[branch].verdicts.get(found.lead.id)):
                verdicts.append(verdict)
                break
    return verdicts


def judge_summaries(review: Review, state: ReviewState) -> list[JudgeSummary]:
    return [_summary(review, state, judge) for judge in review.input.judges]


def _summary(review: Review, state: ReviewState, judge: str) -> JudgeSummary:
    branches = [branch for branch, (seat, _) in review.judge_branches.items() if seat == judge]
    first = [state.rulings[branch] for branch in branches if branch in state.rulings]
    strict = [state.strict_rulings[b] for b in branches if b in state.strict_rulings]

    first_votes = {id: v.verdict for ruling in first for id, v in ruling.verdicts.items()}
    strict_votes = {id: v.verdict for ruling in strict for id, v in ruling.verdicts.items()}
    before = Counter(first_votes.values())
    after = Counter((first_votes | strict_votes).values())
    judged = after["confirm"] + after["refute"]
    said = (d.verdict.verdict for ruling in first for d in ruling.decoys.values() if d.verdict)
    on_decoys = [vote for vote in said if vote != "abstain"]
    return JudgeSummary(
        seat=judge,
        confirmed=after["confirm"],
        refuted=after["refute"],
        abstained=after["abstain"],
        judged=judged,
        confirm_rate=after["confirm"] / judged if judged else None,
        low_signal=is_low_signal(before["confirm"], before["refute"]),
        unrecognized=sum(ruling.unrecognized for ruling in first + strict),
        escalated=bool(strict),
        decoys=len(on_decoys),
        decoys_confirmed=on_decoys.count("confirm"),
        decoy_rate=on_decoys.count("confirm") / len(on_decoys) if on_decoys else None,
    )
