"""Every stored value, sorted so that a number is looked up and never searched for."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from decimal import Decimal
from functools import cached_property

from crossjudge.doccheck.numbers.records import FIELD_SEPARATOR, Evidence, Near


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

    def near(self, index: int) -> Near:
        return Near(self.values[index], self.source(index))
