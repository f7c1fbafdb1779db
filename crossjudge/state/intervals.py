"""A measured value, and how far it can be trusted."""

from crossjudge.state.base import Frozen


class Interval(Frozen):
    """The bounds are those of a 95% interval."""

    value: float
    low: float
    high: float
