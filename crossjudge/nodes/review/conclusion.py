"""The stage `converge`, and what a review's state comes to."""

from collections.abc import Iterator, Sequence

from crossjudge.nodes.notices import NOT_INDEPENDENT
from crossjudge.nodes.protocol import Conclusion, Node, Step
from crossjudge.nodes.review.case import Found, Review
from crossjudge.nodes.review.decoys import decoy_notices, decoy_results
from crossjudge.nodes.review.discovery import family_digests
from crossjudge.nodes.review.gaps import coverage, gaps, subject_read
from crossjudge.nodes.review.tallies import judge_summaries, verdicts_on
from crossjudge.rules.matching import Candidate, same_defects
from crossjudge.rules.text import listed, plural
from crossjudge.rules.verdicts import reaches, status_of
from crossjudge.state.base import Json
from crossjudge.state.findings import SEVERITIES, Finding
from crossjudge.state.report import Notice
from crossjudge.state.review import JudgeSummary, ReviewState

_STATUS_ORDER = ("confirmed", "unconfirmed", "rejected")


async def _converge(step: Step, review: Review, state: ReviewState) -> Json:
    ids = state.ids or {}
    found = {ids[each.lead.id]: each for each in review.found(state)}
    return {
        "statuses": {
            id: status_of(verdict.verdict for verdict in verdicts_on(review, state, each))
            for id, each in found.items()
        },
        "same_as": same_defects(
            [Candidate(id, each.finder.name, each.lead.finding) for id, each in found.items()]
        ),
    }


CONVERGE = Node("converge", "converge", _converge)


def conclude(review: Review, state: ReviewState) -> Conclusion:
    findings = _in_reading_order([_finding(review, state, each) for each in review.found(state)])
    judges = judge_summaries(review, state)
    notices = list(gaps(review, state, judges))
    if state.statuses is not None:
        notices += _undecided(review, findings)
    return Conclusion(
        finished=state.statuses is not None,
        blocks=any(finding.blocks for finding in findings),
        subject_read=subject_read(review, state),
        notices=[*notices, *decoy_notices(review, state, judges), *_remarks(review, state, judges)],
        fields={
            "findings": findings,
            "source": review.input.source,
            "fail_on": review.input.fail_on,
            "independent": not review.input.single_family,
            "parts": len(review.parts),
            "discovery": family_digests(review, state),
            "judges": judges,
            "coverage": coverage(review, state),
            "decoys": list(decoy_results(review, state)),
        },
    )


def _finding(review: Review, state: ReviewState, found: Found) -> Finding:
    grounded = found.lead.finding
    id = (state.ids or {}).get(found.lead.id, found.lead.id)
    verdicts = verdicts_on(review, state, found)
    status = "unconfirmed" if state.statuses is None else state.statuses[id]
    killer = next((v for v in verdicts if v.verdict == "refute" and status == "rejected"), None)
    waiver = next((w for w in review.input.waivers if w.fingerprint == grounded.fingerprint), None)
    counts = reaches(grounded.severity, review.input.fail_on) and not waiver
    return Finding(
        **dict(grounded),
        id=id,
        origin=found.finder.seat,
        family=review.family(found.finder),
        status=status,
        verdicts=tuple(verdicts),
        killed_by=killer.seat if killer else None,
        kill_reason=killer.reason if killer else None,
        same_as=state.same_as.get(id, ()),
        waiver=waiver,
        blocks=status == "confirmed" and counts,
        reused=found.reused,
    )


def _in_reading_order(findings: Sequence[Finding]) -> list[Finding]:
    """By status; then defects that several finders saw, together; then gravest first."""

    def rank(finding: Finding) -> tuple[int, bool, int, str, int, str]:
        status, severity = _STATUS_ORDER.index(finding.status), SEVERITIES.index(finding.severity)
        return status, not finding.same_as, severity, finding.path, finding.line, finding.id

    ranks = {finding.id: rank(finding) for finding in findings}
    return sorted(findings, key=lambda f: (min(ranks[id] for id in (f.id, *f.same_as)), rank(f)))


def _undecided(review: Review, findings: Sequence[Finding]) -> Iterator[Notice]:
    if ids := [
        finding.id
        for finding in findings
        if finding.status == "unconfirmed" and not finding.waiver
        if reaches(finding.severity, review.input.fail_on)
    ]:
        yield Notice(
            code="undecided",
            message=f"{plural(len(ids), 'finding')} that could block"
            f" {'was' if len(ids) == 1 else 'were'} never decided: {listed(ids)}.",
            cure="Read and fix or waive, or fork the run from r2 with another judge.",
            degrades=True,
        )


def _remarks(
    review: Review, state: ReviewState, judges: Sequence[JudgeSummary]
) -> Iterator[Notice]:
    if not review.files:
        yield Notice(code="empty_diff", message="The diff is empty, so no model was called.")
    if review.input.single_family and review.parts:
        yield NOT_INDEPENDENT
    if paths := [f.path for f in review.files if f.submodule and f.path not in review.skipped]:
        message = f"Only the commit ids of these submodules were read: {listed(paths)}."
        yield Notice(code="submodule", message=message)
    for branch, (finder, _) in review.searches.items():
        if (discovery := state.discoveries.get(branch)) and discovery.elsewhere:
            message = (
                f"Seat {finder.seat} also reported {plural(discovery.elsewhere, 'finding')} in"
                " files outside the change, which were left out."
            )
            yield Notice(code="outside_change", message=message, seat=finder.seat)
    for seat in review.seats.values():
        if seat.command and review.parts:
            from crossjudge.nodes.review.analysis import held_back

            if paths := held_back(review, seat):
                message = (
                    f"Seat {seat.name} saw these as they were before the change, since they could"
                    f" configure it: {listed(paths)}."
                )
                yield Notice(code="held_back", message=message, seat=seat.name)
    for judge in judges:
        if judge.low_signal:
            message = (
                f"Seat {judge.seat} first ruled nearly all one way, which calls for the strict"
                " prompt. A good judge of a good finder does that too."
            )
            yield Notice(code="low_signal", message=message, seat=judge.seat)
