"""The rules for a figure's text, applied to measurements. Contrast is as WCAG 2.1 defines it."""

import math
from collections.abc import Iterable, Iterator, Sequence
from itertools import product
from statistics import median
from typing import NamedTuple

from crossjudge.doccheck.options import MIN_RATIO, SCALE
from crossjudge.state.doccheck import (
    Colour,
    Drawing,
    Label,
    Line,
    MarkKind,
    Overlap,
    Point,
    Problem,
    Rule,
)

_LEAST_PIXELS = 10
_LARGE_POINTS, _LARGE_RATIO = 24, 3.0
# So much of a text may have low contrast, since a crossing line has a rule of its own.
_STRAY_SHARE = 0.2
_GRAZE_PIXELS = 2
# WCAG asks this of graphics that must be seen. Text reads through a gridline that is fainter.
_FAINT_RATIO = 3.0
_LEAST_GAP = 1 / 3
_MOST_OVERHANG = 0.2
_MOST_CHROME = 0.45
_MARKS: dict[MarkKind, tuple[Rule, str]] = {
    "patch": ("artwork", "overlaps a patch"),
    "points": ("artwork", "overlaps points"),
    "curve": ("artwork", "overlaps a curve"),
    "cover": ("artwork", "lies under a picture, box or inset"),
    "line": ("rule", "lies across a horizontal or vertical line"),
    "gridline": ("rule", "lies across a strong gridline"),
}


class Fault(NamedTuple):
    rule: Rule
    # The first is the one that is reported.
    labels: Sequence[Label]
    detail: str


def problems_in(
    drawings: Sequence[Drawing], *, scale: float, min_ratio: float
) -> tuple[Problem, ...]:
    return tuple(
        Problem(
            rule=fault.rule,
            text=fault.labels[0].text,
            detail=f"figure {number}: {fault.detail}" if len(drawings) > 1 else fault.detail,
        )
        for number, drawing in enumerate(drawings, 1)
        for fault in faults_in(drawing, scale=scale, min_ratio=min_ratio)
    )


def faults_in(
    drawing: Drawing, *, scale: float = SCALE, min_ratio: float = MIN_RATIO
) -> list[Fault]:
    faults: list[Fault] = []
    for label in drawing.labels:
        faults += _legibility(label, scale)
        faults += _contrast(label, min_ratio)
        faults += _overlaps(label)
        faults += _clipped(label, drawing)
        if label.missing_glyphs:
            faults.append(Fault("glyph", [label], f"the font lacks {label.missing_glyphs}"))
    return [*faults, *_touching(drawing), *_chrome(drawing.labels)]


def contrast(colour: Colour, alpha: float, behind: Colour) -> float:
    """From 1 to 21, for a colour painted over another."""
    red, green, blue = (alpha * a + (1 - alpha) * b for a, b in zip(colour, behind, strict=True))
    darker, lighter = sorted((_luminance((red, green, blue)), _luminance(behind)))
    return (lighter + 0.05) / (darker + 0.05)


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


def _legibility(label: Label, scale: float) -> Iterator[Fault]:
    # A point counts as a pixel at full size, whatever the resolution.
    floor = _LEAST_PIXELS / scale
    if label.points < floor - 1e-9 and not label.chrome:
        seen = f"{label.points:.3g} pt is {label.points * scale:.3g} px at scale {scale:g}"
        yield Fault(
            "legibility", [label], f"{seen}; needs {math.ceil(floor * 10 - 1e-6) / 10:g} pt"
        )


def _contrast(label: Label, min_ratio: float) -> Iterator[Fault]:
    ratios = sorted(contrast(label.colour, label.alpha, pixel) for pixel in label.behind)
    needed = min(min_ratio, _LARGE_RATIO) if label.points >= _LARGE_POINTS else min_ratio
    if ratios and (ratio := ratios[int(len(ratios) * _STRAY_SHARE)]) < needed:
        # Rounded down, so that 4.499 does not read as enough.
        shown = math.floor(ratio * 100) / 100
        yield Fault("contrast", [label], f"contrast is {shown:.2f}:1; needs {needed:g}:1")


def _overlaps(label: Label) -> Iterator[Fault]:
    # Through the middle of very small text there is less than the usual allowance.
    allowed = min(_GRAZE_PIXELS, max(line.bottom - line.top for line in label.lines) / 4)
    deepest: dict[Rule, Overlap] = {}
    for overlap in sorted(label.overlaps, key=lambda overlap: overlap.depth):
        if overlap.depth > allowed and not _is_faint_gridline(overlap, label):
            deepest[_MARKS[overlap.kind][0]] = overlap
    for rule, overlap in deepest.items():
        yield Fault(rule, [label], _MARKS[overlap.kind][1])


def _is_faint_gridline(overlap: Overlap, label: Label) -> bool:
    if overlap.kind != "gridline":
        return False
    ratios = [contrast(overlap.colour, overlap.alpha, pixel) for pixel in label.behind]
    return not ratios or median(ratios) < _FAINT_RATIO


def _clipped(label: Label, drawing: Drawing) -> Iterator[Fault]:
    left, top, right, bottom = bounds(label.lines)
    sides = {"left": -left, "top": -top}
    sides |= {"right": right - drawing.width, "bottom": bottom - drawing.height}
    side, overhang = max(sides.items(), key=lambda each: each[1])
    height = max(line.bottom for line in label.lines) - min(line.top for line in label.lines)
    # A lone dash or dot is no measure of its line's height.
    if overhang > _MOST_OVERHANG * max(height, 0.7 * _em(label, drawing)):
        yield Fault("clipped", [label], f"runs {overhang:.0f} px off the {side} of the canvas")


def _touching(drawing: Drawing) -> Iterator[Fault]:
    boxes = sorted(
        ((bounds(label.lines), index) for index, label in enumerate(drawing.labels)),
    )
    for position, ((_, top, right, bottom), index) in enumerate(boxes):
        first = drawing.labels[index]
        reach = _em(first, drawing)
        for later in range(position + 1, len(boxes)):
            (other_left, other_top, _, other_bottom), other = boxes[later]
            if other_left > right + reach:
                break
            if other_top > bottom + reach or other_bottom < top - reach:
                continue
            second = drawing.labels[other]
            # The same words in the same place, as on twin axes, read as one.
            if first.text == second.text and math.dist(boxes[position][0], boxes[later][0]) < 1:
                continue
            pairs = product(first.lines, second.lines)
            if how := next(filter(None, (_contact(a, b) for a, b in pairs)), ""):
                yield Fault("touching", [first, second], f'{how} "{second.text}"')


def _contact(first: Line, second: Line) -> str:
    along, down = directions(first.angle)
    gaps = [_gap(first, second, way) for way in (along, down, *directions(second.angle))]
    if max(gaps) < -_GRAZE_PIXELS:
        return "overlaps"
    is_parallel = abs(math.sin(math.radians(first.angle - second.angle))) < 0.05
    shorter = min(line.bottom - line.top for line in (first, second))
    character = sum((line.right - line.left) / line.characters for line in (first, second)) / 2
    if is_parallel and -gaps[1] > shorter / 2 and gaps[0] < _LEAST_GAP * character:
        return "is under a third of a character from"
    return ""


def _chrome(labels: Sequence[Label]) -> Iterator[Fault]:
    def covered(chrome: bool) -> float:
        return sum(
            _area(line) for label in labels if label.chrome == chrome for line in label.lines
        )

    if covered(True) > _MOST_CHROME * covered(False):
        detail = "all of the text is chrome"
        if covered(False):
            detail = f"chrome is {covered(True) / covered(False):.0%} of the other text's area"
        marked = [label for label in labels if label.chrome]
        yield Fault("chrome", marked, f"{detail}; the limit is {_MOST_CHROME:.0%}")


def _em(label: Label, drawing: Drawing) -> float:
    return label.points * drawing.dpi / 72


def _gap(first: Line, second: Line, direction: Point) -> float:
    """Between the boxes' shadows on a direction. Negative where they overlap."""
    a, b = (
        [x * direction[0] + y * direction[1] for x, y in corners(line)] for line in (first, second)
    )
    return max(min(a), min(b)) - min(max(a), max(b))


def _area(line: Line) -> float:
    return (line.right - line.left) * (line.bottom - line.top)


def _luminance(colour: Colour) -> float:
    red, green, blue = (
        value / 12.92 if value <= 0.04045 else ((value + 0.055) / 1.055) ** 2.4 for value in colour
    )
    return 0.2126 * red + 0.7152 * green + 0.0722 * blue
