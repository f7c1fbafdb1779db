"""Precision, recall and cost, with intervals that resample whole cases."""

import sys
from array import array
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from statistics import fmean
from typing import NamedTuple

from crossjudge.evaluation.intervals import Interval, percentile, resamples, wilson
from crossjudge.evaluation.models import Matcher, Score, Spread, Trial
from crossjudge.evaluation.panels import Merging, Outcome, Panel, Row, rows

RESAMPLES = 1000
_PARTS_OF_A_DOLLAR = 10**8

Outcomes = Sequence[tuple[Trial, Outcome]]


class Counts(NamedTuple):
    trials: int
    findings: int
    credited: int
    found: int
    defects: int
    cost: int
    unpriced: int


class Figures(NamedTuple):
    precision: float | None
    recall: float | None
    f1: float | None
    cost: float | None


def score(trials: Sequence[Trial], reviewers: Sequence[str], matcher: Matcher) -> list[Score]:
    """Every trial must hold every reviewer's findings."""
    if not trials:
        return []
    table = list(rows(reviewers, examined=any(trial.examined for trial in trials)))
    mergings = [Merging(trial, matcher) for trial in trials]
    outcomes = {
        panel: [(each.trial, each.outcome(panel)) for each in mergings]
        for panel in dict.fromkeys(panel for row in table for panel in row.panels)
    }
    cases = sorted({trial.id for trial in trials})
    draws = [[1] * len(cases), *resamples(len(cases), RESAMPLES)]
    # For each row: its figures, then those of each resample.
    series: list[list[Figures]] = [[] for _ in table]
    for totals in _totals(outcomes, cases, draws):
        for row, figures in zip(table, series, strict=True):
            figures.append(_mean([totals[panel] for panel in row.panels]))
    best = max(series[: len(reviewers)], key=lambda figures: figures[0].f1 or 0)
    repeats = sorted({trial.repeat for trial in trials})
    return [
        _score(row, [outcomes[panel] for panel in row.panels], figures, best, repeats)
        for row, figures in zip(table, series, strict=True)
    ]


def _totals(
    outcomes: dict[Panel, list[tuple[Trial, Outcome]]], cases: list[str], draws: list[list[int]]
) -> Iterator[dict[Panel, Counts]]:
    """A case's counts for every panel are packed in one integer, so that one sum adds them all."""
    cells: dict[str, list[int]] = {case: [] for case in cases}
    for results in outcomes.values():
        by_case = defaultdict(list)
        for result in results:
            by_case[result[0].id].append(result)
        for case in cases:
            cells[case] += _counted(by_case[case])
    packed = [int.from_bytes(array("Q", cells[case]), sys.byteorder) for case in cases]
    width = len(Counts._fields)
    for draw in draws:
        total = sum(times * counts for times, counts in zip(draw, packed, strict=True) if times)
        sums = array("Q", total.to_bytes(8 * width * len(outcomes), sys.byteorder))
        columns = (sums[field::width] for field in range(width))
        yield dict(zip(outcomes, map(Counts, *columns), strict=True))


def _counted(results: Outcomes) -> Counts:
    return Counts(
        trials=len(results),
        findings=sum(got.findings for _, got in results),
        credited=sum(got.credited for _, got in results),
        found=sum(len(got.found) for _, got in results),
        defects=sum(len(trial.defects) for trial, _ in results),
        cost=sum(round((got.cost or 0) * _PARTS_OF_A_DOLLAR) for _, got in results),
        unpriced=sum(got.cost is None for _, got in results),
    )


def _mean(panels: Sequence[Counts]) -> Figures:
    """In a mean, a panel that reported nothing has precision 0, and so cannot raise it."""
    precisions = [each.credited / (each.findings or 1) for each in panels]
    recalls = [each.found / (each.defects or 1) for each in panels]
    f1s = [2 * p * r / (p + r or 1) for p, r in zip(precisions, recalls, strict=True)]
    labelled = any(each.defects for each in panels)
    priced = not any(each.unpriced for each in panels)
    return Figures(
        fmean(precisions) if any(each.findings for each in panels) else None,
        fmean(recalls) if labelled else None,
        fmean(f1s) if labelled else None,
        fmean(each.cost / each.trials for each in panels) / _PARTS_OF_A_DOLLAR if priced else None,
    )


def _score(
    row: Row,
    outcomes: Sequence[Outcomes],
    series: Sequence[Figures],
    best: Sequence[Figures],
    repeats: Sequence[int],
) -> Score:
    total, copies = _counted(list(chain(*outcomes))), len(row.panels) * len(repeats)
    findings, defects = total.findings / copies, total.defects / copies
    precision, recall, f1, cost = zip(*series, strict=True)
    gains = (
        None if ours is None or theirs.f1 is None else ours - theirs.f1
        for ours, theirs in zip(f1, best, strict=True)
    )
    return Score(
        name=row.name,
        rule=row.panels[0].rule,
        reviewers=tuple(dict.fromkeys(name for panel in row.panels for name in panel.reviewers)),
        panels=len(row.panels),
        findings=round(findings, 2),
        found=round(total.found / copies, 2),
        defects=round(defects, 2),
        precision=_share(precision, findings),
        recall=_share(recall, defects),
        f1=_share(f1, max(findings, defects)),
        gain=None if series is best else _interval(gains),
        cost_usd=_interval(cost),
        spread=_spread(outcomes[0], repeats) if len(repeats) > 1 == len(row.panels) else None,
    )


def _interval(series: Iterable[float | None]) -> Interval | None:
    value, *resampled = series
    return None if value is None else percentile(value, (r for r in resampled if r is not None))


def _share(series: Iterable[float | None], trials: float) -> Interval | None:
    """Never narrower than Wilson's: three hits of three always resample to three of three."""
    if not (drawn := _interval(series)) or not (plain := wilson(drawn.value * trials, trials)):
        return drawn
    low, high = min(drawn.low, plain.low), max(drawn.high, plain.high)
    return Interval(value=drawn.value, low=low, high=high)


def _spread(results: Outcomes, repeats: Sequence[int]) -> Spread:
    each = [_mean([_counted([r for r in results if r[0].repeat == n])]) for n in repeats]
    tries = Counter(trial.id for trial, _ in results)
    finds = Counter((trial.id, defect) for trial, got in results for defect in got.found)
    always = sum(times == tries[case] for (case, _), times in finds.items())
    return Spread(
        precision=tuple(figures.precision and round(figures.precision, 4) for figures in each),
        recall=tuple(figures.recall and round(figures.recall, 4) for figures in each),
        always=always,
        sometimes=len(finds) - always,
    )
