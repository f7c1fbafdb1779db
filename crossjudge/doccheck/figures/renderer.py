"""A renderer that notes what each artist paints, and leaves the text out of the picture.

Watching the renderer, and not the figure's artists, means that only what is drawn counts.
"""

import sys
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from types import FrameType
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.backends.backend_agg import FigureCanvasAgg, RendererAgg
from matplotlib.text import Text
from numpy.typing import NDArray

from crossjudge.doccheck.figures import letters
from crossjudge.doccheck.figures.roles import Role, role_of
from crossjudge.state.doccheck import Line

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

    def take_back(self) -> None:
        del self.writing.lines[self.lines_before :], self.writing.strokes[self.strokes_before :]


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
        line = letters.typeset_line(self._scratch, (x, y), s, prop, angle, ismath)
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
            role = role_of(name, args, more, owners)
            self.marks.append(Mark(role, paint, owners, _with_alpha(args[0].get_rgb(), args[0])))

    def _paint_letters(
        self, owners: list[Any], painter: Any, gc: Any, path: Any, move: Any, rgbFace: Any = None
    ) -> None:
        """Path effects paint text as shapes. A halo or shadow is part of what is behind it."""
        text = owners[0]
        if not len(path.vertices):
            return
        # Each effect paints the same path, and only the last one's is the letters themselves.
        if self._letters and self._letters.path is path:
            self._letters.paint_behind()
            self._letters.take_back()
        colour = _with_alpha(gc.get_rgb() if rgbFace is None else rgbFace, gc)
        writing = self._writing(owners, colour)
        writing.colour = colour
        self._scratch.draw_path(gc, path, move, rgbFace)
        lines, strokes = len(writing.lines), len(writing.strokes)
        self._add_line(writing, letters.outlined_line(text, path, move, self.height), gc)
        style = self.new_gc()
        style.copy_properties(gc)
        repaint = partial(painter, style, path, move.frozen(), rgbFace)
        self._letters = _Letters(path, repaint, writing, lines, strokes)

    def _writing(self, owners: list[Any], colour: tuple[float, ...]) -> Writing:
        if (text := owners[0]) not in self.writings:
            missing = letters.missing_glyphs(self._scratch, text)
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
