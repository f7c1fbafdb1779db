"""An evaluation's tables and its plot."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from crossjudge.evaluation.intervals import Interval
from crossjudge.evaluation.models import CaseEstimate, Defect, Evaluation, LeftOut, Score, Trial
from crossjudge.evaluation.plots import COLOURS, dots, plot
from crossjudge.reports.compose import dollars
from crossjudge.state.document import Block, Bullets, Document, Heading, Paragraph, Table, Tone
from crossjudge.text.wording import listed, plural

_COLOURS = dict(zip(("alone", "union", "agreement", "examined"), COLOURS, strict=False))
_MATCHERS = {"tokens": "plain token cosine", "same-as": "the matcher behind same_as"}


def evaluation_document(result: Evaluation) -> Document:
    blocks: list[Block] = []
    if result.scores:
        key = (
            "Percentages, with 95% intervals. Gain is F1 less the best single reviewer's. Findings"
            f" are merged by {_MATCHERS[result.matcher]}. A finding that matches no known defect"
            " counts as false, though it may be right."
        )
        blocks += [_scores(result.scores), Paragraph(key, "quiet"), *_costs(result.scores)]
        blocks += [*_spreads(result.scores), *_cases(result.trials)]
    if result.warnings:
        blocks += [Heading("Notes"), Bullets(list(map(str, result.warnings)))]
    tone: Tone = "plain" if result.complete else "warning"
    alerts = list(_alerts(result.left_out))
    return Document(blocks, _headline(result), tone, alerts, "INCOMPLETE EVALUATION")


def estimate_document(cases: Sequence[CaseEstimate]) -> Document:
    rows = [
        (c.id, str(c.changed_lines), dollars(c.cost_usd), listed([*map(_label, c.defects)], 2))
        for c in cases
    ]
    costs = [case.cost_usd for case in cases]
    total = dollars(None if None in costs else sum(filter(None, costs)))
    calls = plural(sum(case.calls for case in cases), "call")
    headline = f"DRY RUN: {plural(len(cases), 'case')}, about {calls}; estimated cost: {total}."
    return Document([Table(("case", "lines", "cost", "known defects"), rows)], headline)


def plot_evaluation(result: Evaluation, path: Path) -> None:
    scores = result.scores
    names, colours = [each.name for each in scores], [_COLOURS[each.rule] for each in scores]
    columns = {
        "Precision": [each.precision for each in scores],
        "Recall": [each.recall for each in scores],
        "F1": [each.f1 for each in scores],
    }
    if any(each.cost_usd for each in scores):
        columns["USD for each case"] = [each.cost_usd for each in scores]
    title = f"{_headline(result)} Lines are 95% intervals."
    with plot(path, title, panels=len(columns), rows=len(scores)) as panels:
        for index, (name, values) in enumerate(columns.items()):
            dots(panels[index], name, names, values, share=index < 3, colours=colours)


def _headline(result: Evaluation) -> str:
    text = f"{plural(result.cases, 'case')} with {plural(result.defects, 'known defect')}"
    text += f", reviewed {result.repeats} times" * (result.repeats > 1)
    text += " by scripted seats" * any(each.code == "scripted" for each in result.warnings)
    return text + f"; {len(result.left_out)} left out" * (not result.complete) + "."


def _alerts(left_out: Sequence[LeftOut]) -> Iterator[str]:
    by_reason: dict[str, list[str]] = {}
    for each in left_out:
        by_reason.setdefault(each.reason, []).append(each.id)
    yield from (f"Not scored: {listed(ids)}. {reason}" for reason, ids in by_reason.items())
    if any(each.run for each in left_out):
        yield "The hardest cases may be the missing ones. Run this again to retry what failed."


def _scores(scores: Sequence[Score]) -> Table:
    rows = [
        (s.name, f"{s.findings:.0f}", *map(_percent, (s.precision, s.recall, s.f1)), _gain(s.gain))
        for s in scores
    ]
    return Table(("panel", "findings", "precision", "recall", "F1", "gain"), rows)


def _costs(scores: Sequence[Score]) -> Iterator[Block]:
    rows = [
        (each.name, dollars(cost.value), f"{dollars(cost.low)} to {dollars(cost.high)}")
        if (cost := each.cost_usd)
        else (each.name, dollars(None), "")
        for each in scores
    ]
    if any(each.cost_usd for each in scores):
        yield from (Heading("Cost"), Table(("panel", "for each case", "interval"), rows))
    else:
        yield Paragraph("The cost is unknown.", "quiet")


def _spreads(scores: Sequence[Score]) -> Iterator[Block]:
    rows = [
        (each.name, _range(s.precision), _range(s.recall), str(s.always), str(s.sometimes))
        for each in scores
        if (s := each.spread)
    ]
    if rows:
        header = ("panel", "precision", "recall", "always found", "sometimes found")
        yield from (Heading("Between repeats"), Table(header, rows))


def _cases(trials: Sequence[Trial]) -> Iterator[Block]:
    rows = [
        (trial.id, trial.run, *_fate(trial, defect), _label(defect))
        for trial in trials
        for defect in trial.defects
        if trial.run and trial.repeat == 1
    ]
    if rows:
        header = ("case", "first run", "found by", "confirmed", "defect")
        yield from (Heading("Known defects"), Table(header, rows))


def _fate(trial: Trial, defect: Defect) -> tuple[str, str]:
    finds = [
        (name, each.status == "confirmed")
        for name, sightings in trial.reviewers.items()
        for each in sightings or ()
        if defect.id in each.matches
    ]
    return ", ".join(dict(finds)) or "none", "yes" if any(kept for _, kept in finds) else "no"


def _label(defect: Defect) -> str:
    text = defect.text or f"{defect.path}:{defect.line}"
    return text if len(text) <= 80 else text[:79] + "…"


def _percent(share: Interval | None) -> str:
    return (
        f"{share.value * 100:.1f} ({share.low * 100:.0f}-{share.high * 100:.0f})" if share else "-"
    )


def _gain(gain: Interval | None) -> str:
    if not gain:
        return "-"
    value, low, high = (round(each * 100) for each in (gain.value, gain.low, gain.high))
    return f"{value:+} ({low:+} to {high:+})"


def _range(shares: Sequence[float | None]) -> str:
    known = [share * 100 for share in shares if share is not None]
    return f"{min(known):.0f} to {max(known):.0f}" if known else "-"
