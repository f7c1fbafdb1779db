"""A blindspot report, laid out for a person."""

from collections.abc import Iterator, Sequence

from crossjudge.reports.compose import defects, finders_remarks, finding_card
from crossjudge.state.blindspot import BlindspotFinding, BlindspotReport, Bucket, CircularityVerdict
from crossjudge.state.document import (
    Block,
    Bullets,
    Card,
    Heading,
    Layout,
    Paragraph,
    Remark,
    Table,
)
from crossjudge.text.wording import listed, plural, tallied

_COMPARED: dict[Bucket, str] = {
    "external_only": "Likely blind spots: only the external audit saw these",
    "agreed": "Agreed: both audits saw these",
    "inside_only": "Only the inside audit saw these",
}
_NOT_COMPARED: dict[Bucket, str] = {
    "external_only": "From the external audit",
    "agreed": _COMPARED["agreed"],
    "inside_only": "From the inside audit",
}
_VERDICTS: dict[CircularityVerdict | None, str] = {
    "strong": "strong (path and family overlap)",
    "model": "model (family overlap)",
    "path": "path (path overlap)",
    "none": "none",
    None: "not tested yet",
}
_WHY_NOT_READ = {
    "link": "a link to elsewhere in the target",
    "link_out": "a link that leads out of the target",
    "secret": "named like a file of secrets",
    "dependencies": "installed or generated",
    "pending": "not audited yet",
}
_MOST_FILES_LISTED = 12


def lay_out(report: BlindspotReport) -> Layout:
    target = f"{report.target.path} ({report.target.artifact_type})"
    alone = not report.independent and report.audits[1].status != "pending"
    return Layout(
        summary=_summary(report),
        subject=f"Subject: {target}. Reviewer: {report.reviewer.name}.",
        blocks=[*_findings(report), *_coverage(report)],
        labels=("not independent",) if alone else (),
        closing=list(_transparency(report)),
    )


def _is_compared(report: BlindspotReport) -> bool:
    """Only then does a finding without a partner mean that the other audit missed it."""
    both_done = all(audit.status == "done" for audit in report.audits)
    return both_done and report.matching.status in ("done", "skipped")


def _summary(report: BlindspotReport) -> str:
    counts = report.counts
    if not counts.raw:
        found = "No findings." if report.complete else "No findings yet."
    elif _is_compared(report):
        found = (
            f"{plural(counts.external_only, 'likely blind spot')}, {counts.agreed} agreed,"
            f" {counts.inside_only} inside only."
        )
    else:
        found = f"Findings: {tallied({'inside': counts.inside, 'external': counts.external})}."
    if blocking := len(defects(finding for finding in report.findings if finding.blocks)):
        if report.fail_on == "agreed":
            return (
                f"{plural(blocking, 'agreed defect')} at or above important. {found}"
                " To report without blocking, pass --fail-on never."
            )
        return f"{plural(blocking, 'defect')} at or above {report.fail_on}. {found}"
    if not report.complete:
        return f"The check is not whole. {found}"
    if report.fail_on == "never" and counts.raw:
        return f"{found} Nothing blocks under --fail-on never."
    if report.fail_on == "agreed" and counts.inside_only + counts.external_only:
        return f"{found} A finding of one audit alone blocks only under --fail-on."
    return f"Nothing blocks. {found}"


def _findings(report: BlindspotReport) -> Iterator[Block]:
    groups = defects(report.findings)
    for bucket, title in (_COMPARED if _is_compared(report) else _NOT_COMPARED).items():
        if cards := [_card(group) for group in groups if group[0].bucket == bucket]:
            yield Heading(title)
            yield from cards


def _card(group: Sequence[BlindspotFinding]) -> Card:
    first = group[0]
    remarks = (remark for finding in group for remark in _remarks(finding, first))
    return finding_card(group, f"{first.severity} {first.category}", remarks)


def _remarks(finding: BlindspotFinding, first: BlindspotFinding) -> Iterator[Remark]:
    yield from finders_remarks(finding, first)
    if finding.fix:
        yield Remark("Fix", finding.fix)
    if finding.notes:
        yield Remark("Note", " ".join(finding.notes), "quiet")
    if finding is not first:
        yield Remark("Same", ", ".join(finding.signals).replace("_", " "), "quiet")


def _coverage(report: BlindspotReport) -> Iterator[Block]:
    yield Heading("Coverage")
    due = [file for file in report.coverage if file.status != "skipped"]
    for audit in report.audits:
        if audit.seat:
            read = [file for file in due if audit.seat in file.read_by]
            size = plural(sum(file.lines or 0 for file in read), "line")
            size += f", in {report.parts} parts" if report.parts > 1 and read else ""
            yield Paragraph(
                f"The {audit.auditor} seat, {audit.seat}, read {len(read):,} of"
                f" {plural(len(due), 'file')} ({size}): {plural(audit.findings, 'finding')}."
            )
    unread: dict[tuple[str, str], list[str]] = {}
    for file in report.coverage:
        if file.reason:
            unread.setdefault((file.status, file.reason), []).append(file.path)
    rows = [
        (status, _WHY_NOT_READ.get(why, why.replace("_", " ")), listed(paths, _MOST_FILES_LISTED))
        for (status, why), paths in sorted(unread.items())
    ]
    if rows:
        yield Table(("not read in full", "why", "paths"), rows)


def _transparency(report: BlindspotReport) -> Iterator[Block]:
    block, matching = report.transparency, report.matching
    seats = {seat.name: f"{seat.name} ({seat.model}, {seat.family})" for seat in report.seats}
    inside, external = report.audits
    reasons = " ".join(report.circularity.reasons) if report.circularity else ""
    outsider = seats[external.seat] if external.seat else "none"
    matcher = f"nobody, since {matching.reason}"
    if block.matcher:
        matcher = seats[block.matcher]
        matcher += ", an auditor's family" if block.self_matched else ", a third family"
        matcher += f"; not finished, since {matching.reason}" if matching.reason else ""
    yield Heading("Transparency")
    yield Bullets(
        [
            f"Circularity: {_VERDICTS[block.circularity]}. {reasons}".strip(),
            f"Inside model: {seats[str(inside.seat)]}.",
            f"External model: {outsider}{', which failed' * (external.status == 'failed')}.",
            f"Matched by: {matcher}.",
            f"Residual bias: {block.residual_bias}.",
            *(f"Risk. {risk}" for risk in block.risks),
            *(f"To do. {advice.replace(' RUN ', f' {report.run} ')}" for advice in block.advice),
        ]
    )
