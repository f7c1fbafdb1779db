"""A renderer that notes what each artist paints, and leaves the text out of the picture.

Watching the renderer, and not the figure's artists, means that only what is drawn counts.
"""

import logging
import re
import sys
import warnings
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import partial
from logging.handlers import BufferingHandler
from types import FrameType
from typing import Any, Literal

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis, Tick
from matplotlib.backends.backend_agg import FigureCanvasAgg, RendererAgg
from matplotlib.cbook import is_math_text
from matplotlib.collections import Collection, LineCollection, PathCollection, PolyCollection
from matplotlib.container import BarContainer
from matplotlib.contour import ContourSet
from matplotlib.figure import FigureBase
from matplotlib.legend import Legend
from matplotlib.offsetbox import OffsetBox
from matplotlib.patches import FancyArrowPatch, Shadow, Wedge
from matplotlib.path import Path
from matplotlib.spines import Spine
from matplotlib.table import Cell
from matplotlib.text import Text
from numpy.typing import NDArray

from crossjudge.doccheck.figures.rules import directions
from crossjudge.state.doccheck import Line, Point

_MISSING = re.compile(r"Glyph (\d+) .*missing from|does not have a glyph for .*\[U\+(\w+)\]", re.S)
_MARKUP = re.compile(r"\\math\w+|[${}^_]")
_SYMBOL = re.compile(r"\\[A-Za-z]+")

Role = Literal[
    # Meant to be written on: a canvas or a text's box; an image or a mesh; a marked panel.
    "backdrop",
    "field",
    "panel",
    # A bar, wedge or cell, which may hold a label of its own.
    "holder",
    "patch",
    "points",
    "curve",
    "line",
    "gridline",
]
_FIELDS = ("draw_image", "draw_quad_mesh", "draw_gouraud_triangles")

_PAINTERS = (
    *("draw_path", "draw_markers", "draw_path_collection"),
    *("draw_quad_mesh", "draw_gouraud_triangles", "draw_image"),
)
_OPAQUE = 190
_FAINTEST = 24


@dataclass(frozen=True)
class Paint:
    """The pixels that one call covered."""

    left: int
    top: int
    right: int
    bottom: int
    # One bit for each pixel, since a figure can have thousands of marks.
    bits: NDArray[np.uint8]
    is_opaque: bool

    def covers(self, xs: NDArray[np.int_], ys: NDArray[np.int_]) -> NDArray[np.bool_]:
        within = (xs >= self.left) & (xs < self.right) & (ys >= self.top) & (ys < self.bottom)
        x, y = xs[within] - self.left, ys[within] - self.top
        hits = np.zeros(len(xs), bool)
        hits[within] = (self.bits[y, x >> 3] >> (7 - (x & 7))) & 1
        return hits

    def pixels(self) -> tuple[NDArray[np.int_], NDArray[np.int_]]:
        ys, xs = np.nonzero(np.unpackbits(self.bits, axis=1))
        return xs + self.left, ys + self.top


@dataclass(frozen=True)
class Mark:
    role: Role
    paint: Paint
    # The artist that painted it, then those that it is part of.
    owners: list[Any]
    colour: tuple[float, ...]


@dataclass
class Writing:
    owners: list[Any]
    # How many marks were painted before it.
    order: int
    colour: tuple[float, ...]
    missing_glyphs: str
    lines: list[Line] = field(default_factory=list)
    strokes: list[Paint] = field(default_factory=list)


@dataclass(frozen=True)
class _Letters:
    """The last shape that a text painted, which may yet prove to be a halo."""

    path: Any
    paint_behind: Callable[[], None]
    writing: Writing
    lines_before: int
    strokes_before: int


class Recorder(RendererAgg):
    def __init__(self, width: int, height: int, dpi: float) -> None:
        self._scratch: Any = RendererAgg(width, height, dpi)  # type: ignore[no-untyped-call]
        self.marks: list[Mark] = []
        self.writings: dict[Text, Writing] = {}
        self._letters: _Letters | None = None
        super().__init__(width, height, dpi)  # type: ignore[no-untyped-call]

    def _update_methods(self) -> None:
        # Agg binds its painters here, and does so again around an artist that has a filter.
        for name in _PAINTERS:
            vars(self).pop(name, None)
        super()._update_methods()  # type: ignore[no-untyped-call]
        for name in _PAINTERS:
            setattr(self, name, partial(self._paint, name, getattr(self, name)))

    def clear(self) -> None:
        super().clear()  # type: ignore[no-untyped-call]
        self.marks, self.writings = [], {}

    def draw_text(  # type: ignore[override]
        self, gc: Any, x: float, y: float, s: str, prop: Any, angle: float, ismath: Any, mtext: Any
    ) -> None:
        if not s.strip() or not (owners := _owners()):
            return
        writing = self._writing(owners, _with_alpha(gc.get_rgb(), gc))
        if ismath == "TeX":
            self._scratch.draw_tex(gc, x, y, s, prop, angle, mtext=mtext)
        else:
            self._scratch.draw_text(gc, x, y, s, prop, angle, ismath=ismath, mtext=mtext)
        line = _typeset_line(self._scratch, (x, y), s, prop, angle, ismath)
        self._add_line(writing, line, gc)

    def draw_tex(self, gc: Any, x: Any, y: Any, s: Any, prop: Any, angle: Any, **rest: Any) -> None:
        self.draw_text(gc, x, y, s, prop, angle, "TeX", rest.get("mtext"))

    def _paint(self, name: str, painter: Callable[..., None], /, *args: Any, **more: Any) -> None:
        owners = _owners()
        if owners and isinstance(owners[0], Text) and name == "draw_path":
            self._paint_letters(owners, painter, *args, **more)
            return
        painter(*args, **more)
        getattr(self._scratch, name)(*args, **more)
        if (paint := self._lift()) and owners:
            role = _role_of(name, args, more, owners)
            self.marks.append(Mark(role, paint, owners, _with_alpha(args[0].get_rgb(), args[0])))

    def _paint_letters(
        self, owners: list[Any], painter: Any, gc: Any, path: Any, move: Any, rgbFace: Any = None
    ) -> None:
        """Path effects paint text as shapes. A halo or shadow is part of what is behind it."""
        text = owners[0]
        if not len(path.vertices):
            return
        # Each effect paints the same path, and only the last one's is the letters themselves.
        if (halo := self._letters) and halo.path is path:
            halo.paint_behind()
            del halo.writing.lines[halo.lines_before :], halo.writing.strokes[halo.strokes_before :]
        colour = _with_alpha(gc.get_rgb() if rgbFace is None else rgbFace, gc)
        writing = self._writing(owners, colour)
        writing.colour = colour
        self._scratch.draw_path(gc, path, move, rgbFace)
        lines, strokes = len(writing.lines), len(writing.strokes)
        self._add_line(writing, _outlined_line(text, path, move, self.height), gc)
        style = self.new_gc()
        style.copy_properties(gc)
        repaint = partial(painter, style, path, move.frozen(), rgbFace)
        self._letters = _Letters(path, repaint, writing, lines, strokes)

    def _writing(self, owners: list[Any], colour: tuple[float, ...]) -> Writing:
        if (text := owners[0]) not in self.writings:
            missing = _missing_glyphs(self._scratch, text)
            self.writings[text] = Writing(owners, len(self.marks), colour, missing)
        return self.writings[text]

    def _add_line(self, writing: Writing, line: Line, gc: Any) -> None:
        strokes = self._lift()
        if strokes:
            writing.strokes.append(strokes)
        # Text that its axes clip away is not drawn. Text beyond the canvas is lost.
        if strokes or (gc.get_clip_rectangle() is None and gc.get_clip_path()[0] is None):
            writing.lines.append(line)

    def _lift(self) -> Paint | None:
        """Takes what was just painted off the scratch canvas."""
        canvas = np.asarray(self._scratch.buffer_rgba())
        # The top byte of each word is its alpha.
        words = canvas.view("<u4")[..., 0]
        rows = np.flatnonzero(words.max(axis=1) >> 24)
        if not len(rows):
            return None
        top, bottom = int(rows[0]), int(rows[-1]) + 1
        columns = np.flatnonzero(words[top:bottom].max(axis=0) >> 24)
        left, right = int(columns[0]), int(columns[-1]) + 1
        alpha = canvas[top:bottom, left:right, 3].copy()
        words[top:bottom, left:right] = 0
        mask = alpha > min(int(alpha.max()) // 2, _FAINTEST)
        is_opaque = np.count_nonzero(alpha > _OPAQUE) > np.count_nonzero(mask) / 2
        return Paint(left, top, right, bottom, np.packbits(mask, axis=1), bool(is_opaque))


class RecordingCanvas(FigureCanvasAgg):
    recorder: Recorder | None = None

    def get_renderer(self) -> Recorder:
        width, height = self.get_width_height(physical=True)
        wanted, held = (width, height, self.figure.dpi), self.recorder
        if held is None or (held.width, held.height, held.dpi) != wanted:
            held = self.recorder = Recorder(*wanted)
        return held


def _owners() -> list[Any]:
    """The artists whose `draw` is running, innermost first. A renderer is not told them."""
    owners: list[Any] = []
    frame: FrameType | None = sys._getframe(1)
    while frame:
        if frame.f_code.co_name == "draw" and isinstance(own := frame.f_locals.get("self"), Artist):
            owners.append(own)
        frame = frame.f_back
    return owners


def _with_alpha(colour: Any, gc: Any) -> tuple[float, ...]:
    alpha = gc.get_alpha() if gc.get_forced_alpha() or len(colour) < 4 else colour[3]
    return (*map(float, colour[:3]), float(alpha))


def has_gid(owners: Iterable[Any], name: str) -> bool:
    return any(each.get_gid() in (f"crossjudge:{name}", f"doubleblind:{name}") for each in owners)


def _role_of(painter: str, args: Sequence[Any], options: dict[str, Any], owners: list[Any]) -> Role:
    artist = owners[0]
    parent = next((owner for owner in owners if owner is not artist), None)
    if has_gid([artist], "panel"):
        return "panel"
    if _is_backdrop(artist, parent):
        return "backdrop"
    if painter in _FIELDS or _is_field(artist):
        return "field"
    if painter == "draw_markers":
        return "gridline" if isinstance(parent, Tick) else "points"
    if isinstance(artist, PathCollection):
        return "points"
    if isinstance(parent, Tick | Axis):
        return "gridline"
    if isinstance(artist, Collection):
        if isinstance(artist, LineCollection | ContourSet) or not len(artist.get_facecolor()):
            paths = artist.get_paths()
            return "line" if _is_ruled(paths, artist.get_transform()) else "curve"
        return "holder" if type(artist) is PolyCollection else "patch"
    if isinstance(artist, FancyArrowPatch):
        return "curve"
    if isinstance(artist, Wedge | Cell) or _is_bar(artist):
        return "holder"
    face = args[3] if len(args) > 3 else options.get("rgbFace")
    if face is not None and (len(face) < 4 or face[3]):
        return "patch"
    if _is_ruled([args[1]], args[2]):
        return "line"
    # The rim of polar axes runs through their outermost label by design.
    return "panel" if isinstance(artist, Spine) else "curve"


def _is_backdrop(artist: Any, parent: Any) -> bool:
    if isinstance(artist, Shadow):
        return isinstance(parent, Legend)
    if isinstance(parent, Text):
        return artist is parent.get_bbox_patch()
    if isinstance(parent, Legend):
        return artist is parent.get_frame()
    if isinstance(parent, Axes | FigureBase | OffsetBox):
        return artist is getattr(parent, "patch", None)
    # The walls of three-dimensional axes.
    return isinstance(parent, Axis) and artist is getattr(parent, "pane", None)


def _is_field(artist: Any) -> bool:
    if isinstance(artist, ContourSet):
        return bool(artist.filled)
    # Coloured by value, as `pcolor` and `hexbin` are.
    return isinstance(artist, PolyCollection) and artist.get_array() is not None


def _is_bar(artist: Any) -> bool:
    # `bar` is what pins a rectangle's base to the edge of the axes, and that is quick to test.
    if not (artist.axes and (artist.sticky_edges.x or artist.sticky_edges.y)):
        return False
    return any(isinstance(each, BarContainer) and artist in each for each in artist.axes.containers)


def _is_ruled(paths: Iterable[Any], transform: Any) -> bool:
    """Whether every stretch is horizontal or vertical."""
    for path in paths:
        points = transform.transform(path.vertices)
        steps = np.abs(np.diff(points, axis=0))
        if path.codes is not None:
            steps = steps[~np.isin(path.codes[1:], (Path.MOVETO, Path.CLOSEPOLY))]
        if (steps.min(axis=1) > 0.01 * steps.max(axis=1)).any():
            return False
    return True


def _typeset_line(
    renderer: Any, origin: Point, words: str, font: Any, angle: float, ismath: Any
) -> Line:
    def size(text: str) -> Any:
        return renderer.get_text_width_height_descent(text, font, ismath)

    start, baseline = (float(np.dot(origin, way)) for way in directions(angle))
    # Spaces at either end are a gap, not text.
    width, height, descent = size(words.strip())
    right = start + size(words.rstrip())[0]
    top, bottom = baseline + descent - height, baseline + descent
    return _line(angle, (right - width, right, top, bottom), words, bool(ismath))


def _outlined_line(text: Any, path: Any, transform: Any, canvas_height: float) -> Line:
    points = np.concatenate(path.to_polygons(transform) or [transform.transform(path.vertices)])
    points[:, 1] = canvas_height - points[:, 1]
    angle = float(text.get_rotation())
    along, down = (points @ way for way in directions(angle))
    words = max(text.get_text().split("\n"), key=len)
    box = (along.min(), along.max(), down.min(), down.max())
    return _line(angle, box, words, is_math_text(words))


def _missing_glyphs(renderer: Any, text: Any) -> str:
    """Lays the text out again and listens. Mathtext logs where plain text warns."""
    if text.get_usetex():
        return ""
    listener, logger = BufferingHandler(sys.maxsize), logging.getLogger("matplotlib.mathtext")
    level, silenced = logger.level, logging.root.manager.disable
    logger.addHandler(listener)
    # The script may have turned logging off.
    logger.setLevel(logging.WARNING)
    logging.disable(logging.NOTSET)
    try:
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            for line in text.get_text().split("\n"):
                ismath = text.get_parse_math() and is_math_text(line)
                renderer.get_text_width_height_descent(line, text.get_fontproperties(), ismath)
    finally:
        logging.disable(silenced)
        logger.setLevel(level)
        logger.removeHandler(listener)
    said = [record.getMessage() for record in listener.buffer]
    said += [str(warning.message) for warning in caught]
    found = filter(None, map(_MISSING.search, said))
    codes = sorted({int(each[1]) if each[1] else int(each[2], 16) for each in found})
    return ", ".join(f"U+{code:04X}" for code in codes)


def _line(angle: float, box: tuple[float, ...], words: str, ismath: bool) -> Line:
    left, right, top, bottom = (round(float(edge), 1) for edge in box)
    shown = _SYMBOL.sub("x", _MARKUP.sub("", words)) if ismath else words
    characters = max(len(shown.strip()), 1)
    return Line(angle=angle, left=left, right=right, top=top, bottom=bottom, characters=characters)
