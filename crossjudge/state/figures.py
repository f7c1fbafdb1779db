"""What was measured in a figure, and the problems that follow. Lengths are in pixels."""

from typing import Literal

from pydantic import Field

from crossjudge.state.base import Frozen

Rule = Literal[
    "legibility", "contrast", "artwork", "rule", "touching", "glyph", "clipped", "chrome"
]
CURES: dict[Rule, str] = {
    "legibility": "Enlarge the text, or set --scale to the size at which it will be seen.",
    "contrast": "Change the text's colour, or what is behind it.",
    "artwork": "Move the text, or give a patch that is its backdrop the gid crossjudge:panel.",
    "rule": "Move the text off the line, or give it an opaque box.",
    "touching": "Space, shorten or rotate the labels.",
    "glyph": "Use a font that has these characters.",
    "clipped": 'Use a constrained layout, or save with bbox_inches="tight".',
    "chrome": "Shorten or shrink the text that is marked as chrome.",
}
# Red, green and blue, from 0 to 1.
Colour = tuple[float, float, float]
# From the canvas's top left corner.
Point = tuple[float, float]
# A cover is a picture, legend or inset that was drawn over the text.
MarkKind = Literal["patch", "points", "curve", "line", "gridline", "cover"]


class Line(Frozen):
    """The box of one line of text, on axes that are turned with it."""

    # Degrees, anticlockwise.
    angle: float
    left: float
    right: float
    top: float
    bottom: float
    characters: int


class Overlap(Frozen):
    kind: MarkKind
    # How far the mark reaches into the text's box.
    depth: float
    # A gridline's colour and opacity.
    colour: Colour = (0, 0, 0)
    alpha: float = 1


class Label(Frozen):
    """One piece of text that was drawn."""

    text: str
    points: float
    colour: Colour = (0, 0, 0)
    alpha: float = 1
    lines: tuple[Line, ...]
    chrome: bool = False
    # An even sample of the pixels behind its strokes.
    behind: tuple[Colour, ...] = ()
    overlaps: tuple[Overlap, ...] = ()
    missing_glyphs: str = ""


class Drawing(Frozen):
    """One figure, as it stood when it was saved, shown, cleared or left."""

    width: int
    height: int
    dpi: float
    labels: tuple[Label, ...]
    # A PNG, if one was asked for.
    picture: bytes = Field(default=b"", exclude=True, repr=False)


class Problem(Frozen):
    rule: Rule
    text: str
    detail: str


class RenderResult(Frozen):
    problems: tuple[Problem, ...]
    # For people. These are not in the JSON, so they are empty in a result that was read from it.
    figures: int = Field(default=0, exclude=True)
    texts: int = Field(default=0, exclude=True)
    outlines: tuple[str, ...] = Field(default=(), exclude=True)
