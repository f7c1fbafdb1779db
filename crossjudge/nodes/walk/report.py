"""A walk's report, and each finding as the person sees it."""

from collections.abc import Iterator

from crossjudge.state.document import Block, Card, Excerpt, Heading, Layout, Remark, Table, Tone
from crossjudge.state.walk import PAST, Choice, Item, Triaged, WalkReport
from crossjudge.text.wording import tallied

TONES: dict[Choice | None, Tone] = {
    "accept": "good",
    "dismiss": "bad",
    "defer": "warning",
    None: "quiet",
}
_OPINIONS: dict[str, tuple[str, Tone]] = {
    "confirm": ("agrees", "bad"),
    "refute": ("disagrees", "good"),
    "abstain": ("cannot tell", "warning"),
}


def lay_out(report: WalkReport) -> Layout:
    blocks: list[Block] = []
    for choice, title in (*PAST.items(), (None, "undecided")):
        if rows := [_row(each) for each in report.findings if each.decision == choice]:
            blocks += [Heading(title.capitalize()), Table(("id", "place", "finding"), rows)]
    return Layout(
        summary=f"{tallied(report.counts)}." if report.findings else "The run has no findings.",
        subject=f"Decisions on {report.walked_protocol} run {report.walked.run}, whose outcome"
        f" stays {report.walked_outcome}.",
        blocks=blocks,
        verdict="WALKED" if report.complete else None,
    )


def card(item: Item, triaged: Triaged) -> Card:
    lines = [(line.number, line.text) for line in item.excerpt]
    kind = " ".join(filter(None, (item.severity, item.category)))
    return Card(
        title=item.title,
        badge=", ".join(filter(None, (kind, *item.marks))),
        place=item.place,
        tone="plain",
        excerpt=Excerpt(lines, item.line or 0) if lines else None,
        remarks=list(_remarks(item, triaged)),
    )


def _remarks(item: Item, triaged: Triaged) -> Iterator[Remark]:
    finder = f"Found by {item.origin} ({item.id})" if item.origin else f"Finding {item.id}"
    yield Remark(finder, item.rationale)
    if item.quote and not item.excerpt:
        yield Remark("Quote", item.quote)
    if opinion := triaged.second_opinion:
        word, tone = _OPINIONS[opinion.verdict]
        yield Remark(f"Second opinion, {opinion.seat} {word}", opinion.reason, tone)
    yield from (Remark(label, text) for label, text in item.remarks)
    if item.same_as:
        yield Remark("Same defect as", ", ".join(item.same_as))


def _row(finding: Triaged) -> tuple[str, str, str]:
    said = [finding.title.rstrip(".") + (f" ({finding.severity})." if finding.severity else ".")]
    if opinion := finding.second_opinion:
        said.append(f"Second opinion: {opinion.seat} {_OPINIONS[opinion.verdict][0]}.")
    if finding.by:
        said.append(f"Decided by {finding.by}.")
    if finding.note:
        said.append(f"Note: {finding.note}")
    return finding.id, finding.place, " ".join(said)
