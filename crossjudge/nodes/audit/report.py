"""An audit, laid out for a person."""

from collections.abc import Iterator

from crossjudge.doccheck.numbers.report import trace_summary, unchecked_blocks
from crossjudge.reports.compose import finding_card
from crossjudge.state.audit import AuditFinding, AuditReport, Layer
from crossjudge.state.document import Block, Card, Heading, Layout, Paragraph, Remark
from crossjudge.text.wording import plural, tallied

_TITLES: dict[Layer, str] = {"trace": "Numbers", "render": "Figures", "read": "Reasoning"}
_LABELS = {True: (), False: ("not independent",), None: ("independence unverified",)}


def lay_out(report: AuditReport) -> Layout:
    blocks: list[Block] = []
    results = {"trace": _traced(report), "render": _rendered(report), "read": _read(report)}
    for layer, title in _TITLES.items():
        blocks += [Heading(f"{title} ({layer})"), Paragraph(results[layer])]
        blocks += [_card(each) for each in report.findings if each.layer == layer]
        if layer == "trace" and report.trace:
            blocks += unchecked_blocks(report.trace)
        blocks.append(Paragraph(f"Blind spot: {report.blind_spots[layer]}", "quiet"))
    author = f", by {report.author.name} ({report.author.family})" if report.author else ""
    return Layout(
        summary=_summary(report),
        subject=f"Document: {report.document}{author}. The packet is"
        f" {plural(report.packet.size, 'byte')}, sha256 {report.packet.sha256}.",
        blocks=blocks,
        labels=_LABELS[report.independent],
    )


def _summary(report: AuditReport) -> str:
    blocking = [each.layer for each in report.findings if each.blocks]
    if not blocking:
        others = f"; {plural(len(report.findings), 'finding')} to read" if report.findings else ""
        return f"Nothing blocks{'' if report.complete else ' so far'}{others}."
    by_layer = tallied({f"by {layer}": blocking.count(layer) for layer in _TITLES})
    return f"{plural(len(blocking), 'blocking finding')}: {by_layer}."


def _traced(report: AuditReport) -> str:
    return trace_summary(report.trace) if report.trace else "Not done."


def _rendered(report: AuditReport) -> str:
    if not report.render:
        return "Not done." if report.render is None else "No --figure was given, so none was seen."
    problems = plural(sum(len(each.problems) for each in report.render), "problem")
    return f"{problems} in {plural(sum(each.figures for each in report.render), 'figure')}."


def _read(report: AuditReport) -> str:
    if not report.read:
        return "Not done."
    [seat] = (each for each in report.seats if each.name == report.reader)
    found = plural(sum(each.layer == "read" for each in report.findings), "finding")
    return f"{found} from {seat.name}, answered by {', '.join(seat.answered_by) or seat.model}."


def _card(finding: AuditFinding) -> Card:
    """Only the reader's findings show source, and only the line itself."""
    cited = finding.line if finding.layer == "read" else None
    lines = [line for line in finding.excerpt if line.number == cited]
    shown = finding.model_copy(update={"excerpt": lines})
    return finding_card([shown], finding.severity, _remarks(finding))


def _remarks(finding: AuditFinding) -> Iterator[Remark]:
    yield Remark(finding.id, finding.rationale)
    if not finding.grounded:
        yield Remark("Not grounded", f"{finding.grounding}.", "warning")
    if finding.fix:
        yield Remark("Fix", finding.fix)
    if finding.command:
        yield Remark("To settle it (not run; read it first)", finding.command)
