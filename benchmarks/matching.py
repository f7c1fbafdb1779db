"""Tunes the matcher behind `same_as`, and scores it on pull requests that the tuning did not see.

Usage: python benchmarks/matching.py PAIRS.jsonl

Each line is {"pr", "kind", "a": {"text"}, "b": {"text"}, "same"}. A "cross" pair is two reviewers'
findings, and a "golden" pair is a known defect and a finding. Each pull request in turn is held
out: the settings and the threshold are chosen on the others, then tried on it.
"""

import argparse
import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import groupby, product
from pathlib import Path
from typing import NamedTuple

from crossjudge.evaluation.intervals import percentile, resamples
from crossjudge.evaluation.matchers import MERGE_AT, tokens
from crossjudge.text import similarity as matching
from crossjudge.text.similarity import Tuning, likeness, similarity, wording

# Above the .95 that is wanted, because precision falls on data that a threshold has not seen.
AIMED_PRECISION = 0.97
STRICT_BASELINE = 0.37
# Each setting can be switched off, so the search is free to find that it does not help.
GRID = [Tuning(*each) for each in product((5, 6), (0, 0.5, 1), (0, 0.05), (0, 0.25, 0.5))]


class Pair(NamedTuple):
    pr: str
    a: str
    b: str
    same: bool


class Cut(NamedTuple):
    threshold: float
    precision: float
    recall: float


# Scores with their pairs, highest first.
Ranking = list[tuple[float, Pair]]
Merit = Callable[[Cut], float]


def strict_recall(cut: Cut) -> float:
    return cut.recall if cut.precision >= AIMED_PRECISION else cut.precision - 1


def f1(cut: Cut) -> float:
    return 2 * cut.precision * cut.recall / (cut.precision + cut.recall or 1)


def read_pairs(path: Path, kind: str) -> list[Pair]:
    rows = (json.loads(line) for line in path.read_bytes().splitlines() if line.strip())
    return [
        Pair(row["pr"], row["a"]["text"], row["b"]["text"], row["same"])
        for row in rows
        if row["kind"] == kind
    ]


def tuned_ranking(pairs: Sequence[Pair], tuning: Tuning) -> Ranking:
    said = {text: wording(text, tuning) for text in {t for p in pairs for t in (p.a, p.b)}}
    return sorted(((likeness(said[p.a], said[p.b], tuning), p) for p in pairs), reverse=True)


def baseline_ranking(pairs: Sequence[Pair]) -> Ranking:
    return sorted(((similarity(tokens(p.a), tokens(p.b)), p) for p in pairs), reverse=True)


def cuts(ranking: Ranking) -> Iterator[Cut]:
    wanted, taken, right = sum(pair.same for _, pair in ranking) or 1, 0, 0
    for score, tied in groupby(ranking, key=lambda each: each[0]):
        for _, pair in tied:
            taken, right = taken + 1, right + pair.same
        yield Cut(score, right / taken, right / wanted)


def fit(rankings: Sequence[Ranking], merit: Merit, without: str | None = None) -> tuple[int, float]:
    """Which ranking is best, and its threshold."""
    kept = ([each for each in ranking if each[1].pr != without] for ranking in rankings)
    best = [max(cuts(ranking), key=merit) for ranking in kept]
    index = max(range(len(best)), key=lambda index: merit(best[index]))
    return index, best[index].threshold


def held_out(rankings: Sequence[Ranking], merit: Merit) -> Iterator[tuple[bool, Pair]]:
    for pr in sorted({pair.pr for _, pair in rankings[0]}):
        index, threshold = fit(rankings, merit, without=pr)
        yield from ((score >= threshold, pair) for score, pair in rankings[index] if pair.pr == pr)


def fixed(ranking: Ranking, threshold: float) -> Iterator[tuple[bool, Pair]]:
    return ((score >= threshold, pair) for score, pair in ranking)


def row(name: str, answers: Iterable[tuple[bool, Pair]]) -> str:
    by_pr: dict[str, list[int]] = {}
    for said, pair in answers:
        counts = by_pr.setdefault(pair.pr, [0, 0, 0])
        for place, holds in enumerate((said and pair.same, said, pair.same)):
            counts[place] += holds
    columns = list(zip(*(by_pr[pr] for pr in sorted(by_pr)), strict=True))

    def share(draw: Sequence[int], of: int) -> float:
        right, total = (sum(map(int.__mul__, draw, columns[place])) for place in (0, of))
        return right / (total or 1)

    draws, whole = resamples(len(by_pr), 1000), [1] * len(by_pr)
    shares = [percentile(share(whole, of), (share(d, of) for d in draws)) for of in (1, 2)]
    cells = (f"{each.value:.3f} ({each.low:.2f} to {each.high:.2f})" for each in shares)
    return f"| {name} | {' | '.join(cells)} |"


def report(
    pairs: Sequence[Pair], grid: Sequence[Tuning], merit: Merit, plain: float, shipped: float
) -> Iterator[str]:
    baseline, rankings = baseline_ranking(pairs), [tuned_ranking(pairs, each) for each in grid]
    yield "| matcher | precision | recall |\n|---|---|---|"
    yield row(f"token cosine at {plain}", fixed(baseline, plain))
    yield row("token cosine, held out", held_out([baseline], merit))
    yield row("ours, held out", held_out(rankings, merit))
    yield row(f"ours as shipped, at {shipped}", fixed(tuned_ranking(pairs, Tuning()), shipped))
    index, threshold = fit(rankings, merit)
    yield f"\nFitted to all of these: {grid[index]}, threshold {threshold:.3f}\n"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pairs", type=Path)
    path = parser.parse_args().pairs
    for kind, *how in (
        ("cross", GRID, strict_recall, STRICT_BASELINE, matching.SAME_DEFECT),
        ("golden", [Tuning()], f1, MERGE_AT, matching.SAME_AS_LABEL),
    ):
        pairs = read_pairs(path, kind)
        if (prs := len({pair.pr for pair in pairs})) > 1:
            print(f"{len(pairs):,} {kind} pairs from {prs} pull requests\n")
            print(*report(pairs, *how), sep="\n")
        else:
            print(f"The {kind} pairs come from fewer than two pull requests: none can be held out.")


if __name__ == "__main__":
    main()
