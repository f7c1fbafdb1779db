"""Whether a stored value supports a number."""

import operator
import re
from collections.abc import Iterator
from decimal import Decimal

from crossjudge.doccheck.numbers.claims import Claim
from crossjudge.doccheck.numbers.pool import Pool, Selection

_COMPARISONS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_FALL_KEYS = r"(?i)drop|fall|fell|decre|declin|reduc|sav|loss|lost|shrink|improv|cut|down"
_PERCENT_KEYS = r"(?i)%|percent|(?<![a-z])(?:pct|pp)(?![a-z])"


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
