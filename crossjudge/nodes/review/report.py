"""A review's report, laid out for a person."""

from collections import Counter
from collections.abc import Iterator, Sequence

from crossjudge.reports.compose import defects, finders_remarks, finding_card
from crossjudge.state.document import Block, Card, Heading, Layout, Remark, Table, Tone
from crossjudge.state.findings import Finding, Status, Vote
from crossjudge.state.review import FamilyDigest, JudgeSummary, ReviewReport
from crossjudge.text.wording import plural, tallied

_SECTIONS: dict[Status, str] = {
    "confirmed": "Confirmed",
    "unconfirmed": "Unconfirmed",
    "rejected": "Rejected",
}
_VOTES: dict[Vote, tuple[str, Tone]] = {
    "confirm": ("Confirmed by", "bad"),
    "refute": ("Refuted by", "good"),
    "abstain": ("Not settled by", "warning"),
}
_MOST_FILES_LISTED = 30


def lay_out(report: ReviewReport) -> Layout:
    blocks: list[Block] = []
    grouped = defects(report.findings)
    for status, title in _SECTIONS.items():
        if cards := [card(group) for group in grouped if group[0].status == status]:
            blocks += [Heading(title), *cards]
    added = sum(file.added or 0 for file in report.coverage)
    removed = sum(file.removed or 0 for file in report.coverage)
    size = f"{plural(len(report.coverage), 'file')}, +{added:,} -{removed:,}"
    if report.parts > 1:
        size += f", in {report.parts} parts"
    if reused := sum(file.reused for file in report.coverage):
        size += f"; round 1 reused for {plural(reused, 'file')}"
    return Layout(
        summary=_summary(report, grouped),
        subject=f"Subject: {report.source.description} ({size}).",
        blocks=[*blocks, *_tables(report)],
        labels=() if report.independent else ("not independent",),
    )


def card(group: Sequence[Finding]) -> Card:
    first = group[0]
    marks = [f"{first.severity} {first.category}"]
    if len(group) > 1:
        marks.append(f"found {len(group)} times")
    if first.waiver:
        marks.append("waived")
    if all(finding.reused for finding in group):
        marks.append("reused")
    remarks = (remark for finding in group for remark in _remarks(finding, first))
    return finding_card(group, ", ".join(marks), remarks)


def _remarks(finding: Finding, first: Finding) -> Iterator[Remark]:
    yield from finders_remarks(finding, first)
    for verdict in finding.verdicts:
        label, tone = _VOTES[verdict.verdict]
        strictly = ", strictly" if verdict.strict else ""
        yield Remark(f"{label} {verdict.seat}{strictly}", verdict.reason, tone)
    if finding.fix and finding.status != "rejected":
        yield Remark("Fix", finding.fix)
    if waiver := finding.waiver:
        yield Remark(
            f"Waived until {waiver.expires}" if waiver.expires else "Waived", waiver.reason
        )
    elif finding.status != "rejected" and (
        finding is first or finding.fingerprint != first.fingerprint
    ):
        yield Remark("Fingerprint", finding.fingerprint, "quiet")


def _summary(report: ReviewReport, grouped: Sequence[Sequence[Finding]]) -> str:
    if not report.coverage:
        return "The diff is empty" + (
            ", so there is nothing to review." if report.complete else "."
        )
    if report.complete and not (report.parts or report.findings):
        return "Every file was skipped, so no model was called."
    counts = Counter(finding.status for finding in report.findings)
    found = tallied({status: counts[status] for status in _SECTIONS})
    found = (
        f"Findings: {found}." if found else "No findings" + ("." if report.complete else " yet.")
    )
    if blocking := sum(any(finding.blocks for finding in group) for group in grouped):
        return f"{plural(blocking, 'confirmed defect')} at or above {report.fail_on}. {found}"
    if not report.complete:
        return f"The check is not whole. {found}"
    why = ", since fail_on is never" if report.fail_on == "never" else ""
    return f"Nothing blocks{why}. {found}"


def _family_row(each: FamilyDigest) -> tuple[str, ...]:
    return each.family, str(each.findings), tallied(each.by_severity), tallied(each.by_category)


def _judge_row(judge: JudgeSummary) -> tuple[str, ...]:
    counts = map(str, (judge.confirmed, judge.refuted, judge.abstained, judge.unrecognized))
    rate = "-" if judge.confirm_rate is None else f"{judge.confirm_rate:.0%}"
    return judge.seat, *counts, rate, "yes" if judge.escalated else "no"


def _decoy_row(judge: JudgeSummary, report: ReviewReport) -> tuple[str, ...]:
    own = (each for each in report.decoys if each.judge == judge.seat)
    strict = [each.strict_verdict for each in own if each.strict_verdict]
    again = str(strict.count("confirm")) if strict else "-"
    counts = map(str, (judge.decoys, judge.decoys_confirmed))
    return judge.seat, *counts, f"{judge.decoy_rate:.0%}", again


def _tables(report: ReviewReport) -> Iterator[Block]:
    if any(each.findings for each in report.discovery):
        yield Heading("Round 1: blind discovery")
        header = ("family", "findings", "severity", "category")
        yield Table(header, list(map(_family_row, report.discovery)))
    if any(judge.judged or judge.abstained or judge.unrecognized for judge in report.judges):
        yield Heading("Round 2: cross-examination")
        counted = ("confirmed", "refuted", "abstained", "unrecognized")
        yield Table(
            ("judge", *counted, "confirm rate", "strict"), list(map(_judge_row, report.judges))
        )
    if tested := [judge for judge in report.judges if judge.decoys]:
        yield Heading("Decoys: false allegations mixed into each judge's list")
        yield Table(
            ("judge", "decoys", "confirmed", "share", "confirmed strictly"),
            [_decoy_row(judge, report) for judge in tested],
        )
    if noted := [file for file in report.coverage if file.reason]:
        noted.sort(key=lambda file: file.status != "partial")
        rows = [(file.path, str(file.status), str(file.reason)) for file in noted]
        if (more := len(rows) - _MOST_FILES_LISTED) > 0:
            rows[_MOST_FILES_LISTED:] = [(f"and {more} more", "", "see the JSON report")]
        yield Heading("Not read in full")
        yield Table(("file", "status", "why"), rows)
