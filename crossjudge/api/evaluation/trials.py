"""Reading one finished review as a trial: what each family found alone, and what that cost."""

from collections.abc import Iterator, Sequence

from crossjudge.api.evaluation.planning import Plan
from crossjudge.ledger.log import RunLog
from crossjudge.ledger.usage import usage_of
from crossjudge.nodes.review.case import Review
from crossjudge.rules.evaluation.labels import described_defect
from crossjudge.rules.matching import described
from crossjudge.state.evaluation import Sighting, Trial
from crossjudge.state.findings import Finding
from crossjudge.state.report import Notice, Report


def gaps(report: Report) -> list[Notice]:
    """A judge that abstains has answered, and its finding simply is not confirmed."""
    found = [each for each in report.warnings if each.degrades]
    if not report.complete and not found:
        return [Notice(code="unfinished", message="The review did not reach its end.")]
    return [each for each in found if each.code != "undecided"]


def reviewers_of(review: Review) -> dict[str, str]:
    """For each finder's seat, its family. In a panel of one family, each seat stands alone."""
    seats = [review.seats[finder.seat] for finder in review.input.finders]
    return {seat.name: seat.name if review.input.single_family else seat.family for seat in seats}


def trial_of(plan: Plan, repeat: int, log: RunLog, report: Report) -> Trial:
    reviewers = reviewers_of(plan.review)
    calls = list(log.attempts("model"))
    finding = [call for call in calls if call.intent.data["stage"] == "r1"]
    judging = [call for call in calls if call.intent.data["stage"] != "r1"]
    sightings, costs = {}, {}
    for name in dict.fromkeys(reviewers.values()):
        own = [each for each in report.findings if reviewers[each.origin] == name]
        sightings[name] = tuple(_sightings(plan, own))
        costs[name] = usage_of(
            call for call in finding if reviewers[call.intent.data["request"]["seat"]] == name
        ).cost_usd
    return Trial(
        id=plan.case.id,
        defects=plan.case.defects,
        repeat=repeat,
        run=report.run,
        reviewers=dict(sightings),
        cost_usd=costs,
        examined=True,
        examination_cost_usd=usage_of(judging).cost_usd,
    )


def _sightings(plan: Plan, findings: Sequence[Finding]) -> Iterator[Sighting]:
    """What two of a family's finders both saw is one finding, as the report shows it."""
    shown: set[str] = set()
    for finding in sorted(findings, key=lambda each: each.status != "confirmed"):
        if shown.isdisjoint(finding.same_as):
            shown.add(finding.id)
            group = [finding, *(each for each in findings if each.id in finding.same_as)]
            defects = (described_defect(f, plan.case.defects, plan.review.files) for f in group)
            yield Sighting(
                text=described(finding)[:10_000],
                matches=tuple(str(defect.id) for defect in defects if defect)[:1],
                path=finding.path,
                line=finding.line,
                status=finding.status,
            )
