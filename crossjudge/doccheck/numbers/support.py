"""The pool of stored values, and whether one of them supports a number."""

import operator
import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from decimal import Decimal
from functools import cached_property

from crossjudge.doccheck.numbers.claims import Claim
from crossjudge.doccheck.numbers.records import FIELD_SEPARATOR, Evidence

_COMPARISONS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_FALL_KEYS = r"(?i)drop|fall|fell|decre|declin|reduc|sav|loss|lost|shrink|improv|cut|down"
_PERCENT_KEYS = r"(?i)%|percent|(?<![a-z])(?:pct|pp)(?![a-z])"


class Sorted:
    """Some of the values, in order. Floats only find the place; decimals decide."""

    def __init__(self, values: Sequence[str], indexes: Sequence[int]) -> None:
        first = {values[index]: index for index in reversed(indexes)}
        floats = {index: float(value.rstrip("%")) for value, index in first.items()}
        self.indexes = sorted(floats, key=floats.__getitem__)
        self._floats = [floats[index] for index in self.indexes]

    def around(self, target: Decimal, each_side: int) -> Iterator[int]:
        """The values nearest to the target, nearest first."""
        point = float(target)
        low = max(bisect_left(self._floats, point) - each_side, 0)
        high = min(bisect_right(self._floats, point) + each_side, len(self._floats))
        for place in sorted(range(low, high), key=lambda n: abs(self._floats[n] - point)):
            yield self.indexes[place]


class Selection:
    def __init__(self, values: Sequence[str], indexes: Sequence[int]) -> None:
        self.indexes = indexes
        self.plain = Sorted(values, [n for n in indexes if values[n][-1] != "%"])
        self.percentages = Sorted(values, [n for n in indexes if values[n][-1] == "%"])


class Pool:
    def __init__(self, evidence: Sequence[Evidence]) -> None:
        self.evidence = evidence
        self.values = [value for each in evidence for value in each.values]
        self.fields = [field for each in evidence for field in each.fields]
        self.files = [each.source for each in evidence for _ in each.values]

    @cached_property
    def everything(self) -> Selection:
        return Selection(self.values, range(len(self.values)))

    def select(self, indexes: Iterable[int]) -> Selection:
        return Selection(self.values, sorted(indexes))

    def decimal(self, index: int) -> Decimal:
        return Decimal(self.values[index].rstrip("%"))

    def source(self, index: int) -> str:
        field = ""
        for part in self.fields[index].split(FIELD_SEPARATOR):
            field += part if not field or part[:1] in "[(" else f".{part}"
        return f"{self.files[index]}: {field}" if field else self.files[index]


def supporter(claim: Claim, pool: Pool, among: Selection) -> int | None:
    for index, target, scale in _candidates(claim, among, 1):
        value = pool.decimal(index)
        if scale != 1 and claim.kind == "decimal" and abs(value) > 1:
            continue
        if abs(value * scale - target) > claim.tolerance:
            continue
        # "fell by 3" is not supported by a change of +3, only by a drop of 3.
        if claim.fall == "stated" and value > 0 and not re.search(_FALL_KEYS, pool.fields[index]):
            continue
        return index
    return None


def nearest(claim: Claim, pool: Pool, among: Selection) -> list[int]:
    gaps = sorted(
        (abs(pool.decimal(index) * scale - target), index)
        for index, target, scale in _candidates(claim, among, 3)
    )
    return list(dict.fromkeys(index for _, index in gaps))[:3]


def holds(claim: Claim, pool: Pool, index: int) -> bool:
    """A bound, unrounded. Only one scale is tried, since one of two would nearly always hold."""
    value = pool.decimal(index)
    is_share = abs(value) <= 1 or (abs(claim.value) >= 100 and abs(value) < 10)
    is_percentage = pool.values[index][-1] == "%" or re.search(_PERCENT_KEYS, pool.fields[index])
    if claim.kind == "percent" and is_share and not is_percentage:
        value *= 100
    if claim.fall == "stated" and not re.search(_FALL_KEYS, pool.fields[index]):
        value = -value
    elif claim.fall:
        value = abs(value)
    return bool(_COMPARISONS[claim.bound](value, claim.value))


def telling_values(claim: Claim, among: Selection) -> list[int]:
    """The values that settle a bound: those beside it, and the ends of each scale."""
    indexes = [index for index, _, _ in _candidates(claim, among, 2)]
    for edge in (-10, -1, 0, 1, 10):
        indexes += among.plain.around(Decimal(edge), 1)
    for values in (among.plain, among.percentages):
        indexes += values.indexes[:1] + values.indexes[-1:]
    return indexes


def _candidates(
    claim: Claim, among: Selection, each_side: int
) -> Iterator[tuple[int, Decimal, int]]:
    """Values near the number, each with the signed number and the scale to compare it at."""
    for target in (-claim.value, claim.value) if claim.fall else (claim.value,):
        for index in among.plain.around(target, each_side):
            yield index, target, 1
        for index in among.percentages.around(target, each_side):
            yield index, target, 1
        if claim.kind in ("percent", "decimal"):
            for index in among.plain.around(target / 100, each_side):
                yield index, target, 100
