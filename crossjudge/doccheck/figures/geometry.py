"""Boxes that are turned with their text."""

import math
from collections.abc import Iterable

from crossjudge.state.doccheck import Line, Point


def directions(angle: float) -> tuple[Point, Point]:
    """Along the baseline, and down from it. The canvas's y grows downwards."""
    cos, sin = math.cos(math.radians(angle)), math.sin(math.radians(angle))
    return (cos, -sin), (sin, cos)


def corners(line: Line, margin: float = 0) -> list[Point]:
    along, down = directions(line.angle)
    left, right = line.left - margin, line.right + margin
    top, bottom = line.top - margin, line.bottom + margin
    return [
        (u * along[0] + v * down[0], u * along[1] + v * down[1])
        for u, v in ((left, top), (right, top), (right, bottom), (left, bottom))
    ]


def bounds(lines: Iterable[Line]) -> tuple[float, float, float, float]:
    """The least x and y, then the greatest."""
    xs, ys = zip(*(corner for line in lines for corner in corners(line)), strict=True)
    return min(xs), min(ys), max(xs), max(ys)


def gap(first: Line, second: Line, direction: Point) -> float:
    """Between the boxes' shadows on a direction. Negative where they overlap."""
    a, b = (
        [x * direction[0] + y * direction[1] for x, y in corners(line)] for line in (first, second)
    )
    return max(min(a), min(b)) - min(max(a), max(b))


def area(line: Line) -> float:
    return (line.right - line.left) * (line.bottom - line.top)
