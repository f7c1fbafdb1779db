"""Putting a protocol's layout inside the frame that all reports share."""

from crossjudge.state.document import (
    Block,
    Bullets,
    Document,
    Heading,
    Layout,
    Paragraph,
    Table,
    Tone,
)
from crossjudge.state.report import Outcome, Report, Usage
from crossjudge.text.wording import plural

_TONES: dict[Outcome, Tone] = {
    "pass": "good",
    "blocked": "bad",
    "incomplete": "warning",
    "paused": "warning",
}


def labels_of(report: Report, layout: Layout) -> list[str]:
    """What is shown beside the verdict, since it changes how far that can be trusted."""
    labels = list(layout.labels)
    if any(seat.scripted for seat in report.seats):
        labels.append("scripted seats")
    if report.outcome == "blocked" and not report.complete:
        labels.append("incomplete")
    return labels


def compose(report: Report, layout: Layout) -> Document:
    labels = labels_of(report, layout)
    verdict = (layout.verdict or report.outcome.upper()) + (
        f" ({', '.join(labels)})" if labels else ""
    )
    blocks: list[Block] = [Paragraph(layout.subject, "quiet"), *layout.blocks]
    alerts = report.alerts
    if notes := [str(notice) for notice in report.warnings if notice not in alerts]:
        blocks += [Heading("Notes"), Bullets(notes)]
    return Document(
        alerts=list(map(str, alerts)),
        alerts_title="CAUTION" if report.complete else "INCOMPLETE CHECK",
        headline=f"{verdict}: {layout.summary}",
        tone=_TONES[report.outcome],
        blocks=[*blocks, *_record(report), *layout.closing],
    )


def dollars(cost: float | None) -> str:
    return "unknown" if cost is None else f"${cost:,.4f}"


def _record(report: Report) -> list[Block]:
    blocks: list[Block] = [Heading("Record")]
    if report.seats:
        rows = [(s.name, s.model, s.family, *_figures(s.usage)) for s in report.seats]
        rows.append(("total", "", "", *_figures(report.usage)))
        header = ("seat", "model", "family", "calls", "tokens in", "out", "cost")
        blocks.append(Table(header, rows))
    facts = [f"Run {report.run}", f"Head {report.head or 'none: this pass is not sealed'}"]
    if origin := report.reused_from:
        reused = plural(report.usage.reused_calls, "call")
        facts.append(f"Reused {reused} from run {origin.run}, at no cost")
    return [*blocks, Bullets(facts)]


def _figures(usage: Usage) -> tuple[str, ...]:
    counts = (usage.calls, usage.input_tokens, usage.output_tokens)
    return (*(f"{count:,}" for count in counts), dollars(usage.cost_usd))
