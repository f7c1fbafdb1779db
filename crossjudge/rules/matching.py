"""Telling that two findings describe one defect, from what they say."""

import re
from collections import defaultdict
from collections.abc import Sequence
from itertools import combinations
from math import sqrt
from typing import NamedTuple

from crossjudge.state.findings import Draft

THRESHOLD = 0.37
_STEM_LETTERS = 6
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|[0-9]+|[^\W\x00-\x7f]+")
_FILLER = frozenset(
    """about after again all already also always an and another any are as at be because been
    before being between both but by can cannot could do does done during each either else even
    every for from further get had has have here how however if in instead into is it its may
    might more most must never no nor not now of off on once one only or other otherwise out over
    own per rather same should since so some still such than that the their them then there
    therefore these they this those though through thus to too under until up upon very via was
    we were what when where whether which while who why will with within without would yet
    you""".split()  # noqa: SIM905
)


class Candidate(NamedTuple):
    id: str
    finder: str
    finding: Draft


def stems(text: str) -> frozenset[str]:
    words = (word.lower() for word in _WORD.findall(text))
    return frozenset(w[:_STEM_LETTERS] for w in words if len(w) > 1 and w not in _FILLER)


def similarity(a: frozenset[str], b: frozenset[str]) -> float:
    return len(a & b) / sqrt(len(a) * len(b)) if a and b else 0.0


def same_defects(candidates: Sequence[Candidate]) -> dict[str, tuple[str, ...]]:
    """For each finding in a group, the others in it. No group holds two of one finder's."""
    words = [stems(f"{each.finding.title} {each.finding.rationale}") for each in candidates]
    by_path = defaultdict(list)
    for index, candidate in enumerate(candidates):
        by_path[candidate.finding.path].append(index)
    # One mistake made twice reads alike, so among equals the nearer lines pair first.
    pairs = sorted(
        (-round(score, 1), abs(candidates[a].finding.line - candidates[b].finding.line), a, b)
        for indexes in by_path.values()
        for a, b in combinations(indexes, 2)
        if candidates[a].finder != candidates[b].finder
        and (score := similarity(words[a], words[b])) >= THRESHOLD
    )
    groups = {index: [index] for index in range(len(candidates))}
    for _, _, a, b in pairs:
        joined = sorted(groups[a] + groups[b])
        if len({candidates[index].finder for index in joined}) == len(joined):
            groups.update(dict.fromkeys(joined, joined))
    return {
        candidates[index].id: tuple(candidates[other].id for other in group if other != index)
        for index, group in groups.items()
        if len(group) > 1
    }
