"""What any choice of reviewers, under any rule, makes of one recorded trial."""

from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import NamedTuple

from crossjudge.evaluation.matchers import token_links
from crossjudge.evaluation.models import Matcher, Rule, Trial
from crossjudge.text.similarity import Remark, grouped, links


class Panel(NamedTuple):
    rule: Rule
    reviewers: tuple[str, ...]


class Row(NamedTuple):
    """A line of the report: one panel, or the mean of several."""

    name: str
    panels: Sequence[Panel]


class Outcome(NamedTuple):
    findings: int
    # Findings that can each be paired with a known defect of their own.
    credited: int
    found: frozenset[str]
    cost: float | None


def rows(reviewers: Sequence[str], *, examined: bool) -> Iterator[Row]:
    everyone, count = tuple(reviewers), len(reviewers)
    for reviewer in reviewers:
        yield Row(f"{reviewer} alone", [Panel("alone", (reviewer,))])
    means: list[tuple[str, Rule, int]] = [
        ("one reviewer", "alone", 1),
        ("union of two", "union", 2),
        ("both of two", "agreement", 2),
        ("two of three", "agreement", 3),
    ]
    for name, rule, size in means:
        if count > max(size, 2):
            panels = [Panel(rule, chosen) for chosen in combinations(everyone, size)]
            yield Row(f"{name}, mean of {len(panels)}", panels)
    if count > 1:
        many = count > 2
        yield Row(f"union of all {count}" if many else "union", [Panel("union", everyone)])
        yield Row(f"any two of {count}" if many else "agreement", [Panel("agreement", everyone)])
    if examined:
        yield Row("after cross-examination", [Panel("examined", everyone)])


class Merging:
    """Compares a trial's findings once, for all the panels that draw on them."""

    def __init__(self, trial: Trial, matcher: Matcher) -> None:
        self.trial = trial
        said = [(name, s) for name, all in sorted(trial.reviewers.items()) for s in all or ()]
        remarks = [Remark(name, each.text, each.path, each.line) for name, each in said]
        self._finders, self._sightings = [name for name, _ in said], [each for _, each in said]
        self._links = token_links(remarks) if matcher == "tokens" else links(remarks)

    def outcome(self, panel: Panel) -> Outcome:
        trial, examined = self.trial, panel.rule == "examined"
        taken = {
            index
            for index, finder in enumerate(self._finders)
            if finder in panel.reviewers
            if not examined or self._sightings[index].status == "confirmed"
        }
        pairs = (pair for pair in self._links if taken.issuperset(pair))
        merged = [
            {defect for index in group for defect in self._sightings[index].matches}
            for group in grouped(self._finders, pairs)
            if group[0] in taken and (len(group) > 1 or panel.rule != "agreement")
        ]
        costs = [trial.cost_usd.get(name) for name in panel.reviewers]
        costs += [trial.examination_cost_usd] * examined
        cost = None if None in costs else sum(filter(None, costs), 0.0)
        return Outcome(len(merged), credited(merged), frozenset().union(*merged), cost)


def credited(matches: Sequence[set[str]]) -> int:
    """The size of the largest one-to-one pairing of findings with defects."""
    holder: dict[str, int] = {}

    def place(finding: int, tried: set[str]) -> bool:
        for defect in matches[finding]:
            if defect not in tried:
                tried.add(defect)
                if defect not in holder or place(holder[defect], tried):
                    holder[defect] = finding
                    return True
        return False

    return sum(place(finding, set()) for finding in range(len(matches)))
