"""A measured value and its 95% interval. The same counts always give the same bounds."""

from collections.abc import Iterable
from math import sqrt
from random import Random
from statistics import NormalDist

from crossjudge.state.base import Frozen

_TAIL = 0.025
_Z = NormalDist().inv_cdf(1 - _TAIL)


class Interval(Frozen):
    """The bounds are those of a 95% interval."""

    value: float
    low: float
    high: float


def wilson(hits: float, trials: float) -> Interval | None:
    """For a share of independent trials. None if there were none."""
    if not trials:
        return None
    share, weight = hits / trials, _Z**2 / trials
    centre = (share + weight / 2) / (1 + weight)
    reach = sqrt(weight * share * (1 - share) + weight**2 / 4) / (1 + weight)
    return _rounded(share, max(0.0, centre - reach), min(1.0, centre + reach))


def resamples(size: int, count: int) -> list[list[int]]:
    """Bootstrap draws: in each, how many times each of `size` items was drawn."""
    random, draws = Random(0), [[0] * size for _ in range(count)]
    for draw in draws:
        for index in random.choices(range(size), k=size):
            draw[index] += 1
    return draws


def percentile(value: float, resampled: Iterable[float]) -> Interval:
    """The middle 95% of a value's bootstrap estimates."""
    ordered = sorted(resampled) or [value]
    cut = int(len(ordered) * _TAIL)
    return _rounded(value, min(value, ordered[cut]), max(value, ordered[-1 - cut]))


def _rounded(value: float, low: float, high: float) -> Interval:
    return Interval(value=round(value, 4), low=round(low, 4), high=round(high, 4))
