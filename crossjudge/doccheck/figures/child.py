"""The process that runs a script, and measures each figure before it is changed or lost."""

import hashlib
import io
import os
import re
import runpy
import sys
import threading
import time
import traceback
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import matplotlib
import numpy as np
from matplotlib import pyplot
from matplotlib.backend_bases import FigureCanvasBase
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure, FigureBase
from matplotlib.legend import Legend
from matplotlib.patches import Wedge
from matplotlib.table import Cell
from numpy.typing import NDArray

from crossjudge.doccheck.figures.render import FINISHED, UNMEASURED
from crossjudge.doccheck.figures.renderer import Mark, Recorder, RecordingCanvas, Writing, has_gid
from crossjudge.doccheck.figures.rules import bounds, directions
from crossjudge.state.doccheck import Colour, Drawing, Label, Line, MarkKind, Overlap
from crossjudge.text.encoding import well_formed

_SAMPLES = 60
# Pixels by which a label may stick out of its bar, or be off its centre, and still be its own.
_SLACK = 3
_TICK_MARKUP = re.compile(r"\$\\mathdefault\{(.*)\}\$")

_Pixels = NDArray[np.int_]

# The options of `savefig` that change what is seen.
_VISIBLE_OPTIONS = ("bbox_inches", "pad_inches", "bbox_extra_artists", "facecolor", "edgecolor")


def main(script: str, folder: str, pictures: str) -> None:
    watcher = _Watcher(Path(folder), bool(pictures))
    watcher.install()
    path = Path(script).absolute()
    sys.argv = [script]
    sys.path.insert(0, str(path.resolve().parent))
    try:
        runpy.run_path(str(path), run_name="__main__")
    except SystemExit as stop:
        if stop.code not in (None, 0):
            raise
    except Exception as error:
        frames = traceback.extract_tb(error.__traceback__)
        own = [frame for frame in frames if frame.filename == str(path)]
        lines = [*traceback.format_list(own[-2:]), *traceback.format_exception_only(error)]
        sys.exit("".join(lines))
    for thread in threading.enumerate():
        if thread is not threading.current_thread() and type(thread) is threading.Thread:
            thread.join(0 if thread.daemon else None)
    watcher.finish()


class _Watcher:
    def __init__(self, folder: Path, pictures: bool) -> None:
        self._folder, self._pictures = folder, pictures
        # Every figure, with the options that it was last saved with.
        self._figures: dict[Figure, dict[str, Any]] = {}
        self._unchanged: set[Figure] = set()
        self._seen: set[tuple[int, bytes]] = set()
        self._lock = threading.RLock()
        self._measuring = False

    def install(self) -> None:
        create, clear, save = Figure.__init__, FigureBase.clear, FigureCanvasBase.print_figure
        switch = pyplot.switch_backend

        def created(figure: Figure, /, *args: Any, **options: Any) -> None:
            create(figure, *args, **options)
            self._figures[figure] = {}

        def cleared(figure: Any, /, *args: Any, **options: Any) -> None:
            if figure in self._figures:
                self._measure(figure)
            clear(figure, *args, **options)

        def saved(canvas: Any, /, *args: Any, **options: Any) -> Any:
            result = save(canvas, *args, **options)
            self._measure(canvas.figure, {k: options[k] for k in _VISIBLE_OPTIONS if k in options})
            return result

        for owner, name, replacement in (
            (Figure, "__init__", created),
            (FigureBase, "clear", cleared),
            (FigureCanvasBase, "print_figure", saved),
            (pyplot, "show", lambda *_, **__: self._measure_open()),
            # No window may open, whichever backend the script asks for.
            (pyplot, "switch_backend", lambda newbackend: switch("agg")),
            (matplotlib, "use", lambda *_, **__: None),
        ):
            setattr(owner, name, replacement)

    def finish(self) -> None:
        for figure in list(self._figures):
            self._measure(figure)
        self._measure_open()
        (self._folder / FINISHED).touch()

    def _measure_open(self) -> None:
        for manager in matplotlib._pylab_helpers.Gcf.get_all_fig_managers():
            self._measure(manager.canvas.figure)

    def _measure(self, figure: Figure, options: dict[str, Any] | None = None) -> None:
        with self._lock:
            if self._measuring or (options is None and figure in self._unchanged):
                return
            self._figures[figure] = self._figures.get(figure, {}) if options is None else options
            self._measuring = True
            try:
                self._write(figure)
            # Not raised, since the script might catch it and end as if all were well.
            except Exception as error:
                reason = f"{type(error).__name__}: {error}"[:500]
                (self._folder / UNMEASURED).write_bytes(reason.encode(errors="replace"))
            finally:
                self._measuring = False
            self._unchanged.add(figure)
            figure.stale_callback = lambda *_: self._unchanged.discard(figure)

    def _write(self, figure: Figure) -> None:
        if not (drawing := _measure_figure(figure, self._figures[figure], self._pictures)):
            return
        text = drawing.model_dump_json().encode()
        # A figure that is saved in two formats is still one figure.
        if (key := (id(figure), hashlib.sha256(text).digest())) in self._seen:
            return
        self._seen.add(key)
        # A script may fork, so names must not clash across processes.
        name = f"{time.monotonic_ns():020}-{os.getpid()}-{len(self._seen):06}"
        (self._folder / f"{name}.json").write_bytes(text)
        if drawing.picture:
            (self._folder / f"{name}.png").write_bytes(drawing.picture)


def _measure_figure(figure: Figure, options: dict[str, Any], picture: bool) -> Drawing | None:
    """None for a blank figure. `options` are those of `savefig`."""
    if len(figure.get_children()) < 2:
        return None
    own_canvas, png = figure.canvas, io.BytesIO()
    try:
        with warnings.catch_warnings(action="ignore"):
            canvas = RecordingCanvas(figure)
            canvas.print_figure(io.BytesIO(), format="raw", dpi=figure.dpi, **options)
            if picture:
                FigureCanvasAgg(figure).print_figure(png, format="png", dpi=figure.dpi, **options)
    finally:
        figure.set_canvas(own_canvas)
    recorder: Any = canvas.renderer
    labels = tuple(_labels(recorder))
    if not labels and all(mark.role == "backdrop" for mark in recorder.marks):
        return None
    size = {"width": int(recorder.width), "height": int(recorder.height)}
    return Drawing(**size, dpi=recorder.dpi, labels=labels, picture=png.getvalue())


def _labels(recorder: Recorder) -> Iterator[Label]:
    background = np.asarray(recorder.buffer_rgba())  # type: ignore[no-untyped-call]
    paints = [mark.paint for mark in recorder.marks]
    boxes = np.array([(p.left, p.top, p.right, p.bottom) for p in paints]).reshape(-1, 4)
    for text, writing in recorder.writings.items():
        red, green, blue, alpha = writing.colour
        if not (writing.lines and alpha):
            continue
        left, top, right, bottom = bounds(writing.lines)
        near = ((boxes[:, :2] < (right, bottom)) & (boxes[:, 2:] > (left, top))).all(axis=1)
        marks = [(int(order), recorder.marks[order]) for order in np.flatnonzero(near)]
        yield Label(
            text=well_formed(_TICK_MARKUP.sub(r"\1", text.get_text())),
            points=float(text.get_fontsize()),
            colour=(red, green, blue),
            alpha=alpha,
            lines=tuple(writing.lines),
            chrome=has_gid(writing.owners, "chrome"),
            behind=_behind(writing, background),
            overlaps=tuple(_overlaps(writing, marks, background.shape)),
            missing_glyphs=writing.missing_glyphs,
        )


def _behind(writing: Writing, background: NDArray[np.uint8]) -> tuple[Colour, ...]:
    if not writing.strokes:
        return ()
    xs, ys = np.concatenate([strokes.pixels() for strokes in writing.strokes], axis=1)
    chosen = np.lexsort((ys, xs))[np.linspace(0, len(xs) - 1, _SAMPLES).astype(int)]
    pixels = background[ys[chosen], xs[chosen]] / 255
    # A transparent figure is taken to lie on white.
    colours = pixels[:, :3] * pixels[:, 3:] + 1 - pixels[:, 3:]
    return tuple((red, green, blue) for red, green, blue in colours.round(5).tolist())


def _overlaps(
    writing: Writing, marks: list[tuple[int, Mark]], shape: tuple[int, ...]
) -> Iterator[Overlap]:
    boxes = [_pixels(line, shape) for line in writing.lines]
    xs, ys, depths = (np.concatenate(each) for each in zip(*boxes, strict=True))
    in_legend = any(isinstance(owner, Legend) for owner in writing.owners)
    hidden, boxed = np.zeros(len(xs), bool), np.zeros(len(xs), bool)
    # From the top down, since what is painted later can hide what was painted before.
    for order, mark in reversed(marks):
        hits = mark.paint.covers(xs, ys) & ~hidden
        is_own_box = mark.role == "backdrop" and _is_part_of(mark, writing)
        # A box makes text readable over a line. It does not excuse hiding the data.
        is_data = mark.role == "points" or (in_legend and mark.role not in ("gridline", "holder"))
        if not is_data:
            hits &= ~boxed
        if not hits.any():
            continue
        kind = _kind(mark, writing, hits, depths, is_over=order >= writing.order)
        if kind:
            red, green, blue, alpha = mark.colour
            depth = round(float(depths[hits].max()), 1)
            yield Overlap(kind=kind, depth=depth, colour=(red, green, blue), alpha=alpha)
        elif mark.paint.is_opaque and order < writing.order:
            (boxed if is_own_box else hidden)[hits] = True


def _kind(
    mark: Mark, writing: Writing, hits: NDArray[np.bool_], depths: Any, *, is_over: bool
) -> MarkKind | None:
    covers = is_over and mark.paint.is_opaque
    if writing.owners[0] in mark.owners:
        return None
    if mark.role in ("backdrop", "field", "panel"):
        is_solid = mark.role != "panel" or hits.mean() > 0.5
        return "cover" if covers and is_solid else None
    if mark.role == "holder":
        return None if not covers and _is_own_holder(mark, writing, hits, depths) else "patch"
    return mark.role


def _is_part_of(mark: Mark, writing: Writing) -> bool:
    """Whether it is the box of this text, or of the legend or anchored box that holds it."""
    parent = mark.owners[1] if len(mark.owners) > 1 else None
    return parent in writing.owners and not hasattr(parent, "add_artist")


def _is_own_holder(mark: Mark, writing: Writing, hits: NDArray[np.bool_], depths: Any) -> bool:
    artist, paint = mark.owners[0], mark.paint
    if isinstance(artist, Cell):
        return artist in writing.owners
    if isinstance(artist, Wedge):
        return bool(hits.mean() > 0.4)
    left, top, right, bottom = bounds(writing.lines)
    off_x = abs(left + right - paint.left - paint.right) / 2
    off_y = abs(top + bottom - paint.top - paint.bottom) / 2
    slack = _SLACK + (bottom - top) / 4
    # A label that is centred across a bar is that bar's, even if it is the wider of the two.
    if off_x <= slack and (off_y <= slack or paint.top <= top < bottom <= paint.bottom):
        return True
    if off_y <= slack and paint.left <= left < right <= paint.right:
        return True
    return bool(hits[depths > 2].all() and hits.mean() > 0.5)


def _pixels(line: Line, shape: tuple[int, ...]) -> tuple[_Pixels, _Pixels, NDArray[np.float64]]:
    """The pixels in a line's box, and how deep in it each lies."""
    left, top, right, bottom = bounds([line])
    columns = np.arange(max(int(left), 0), min(int(right) + 1, shape[1]))
    rows = np.arange(max(int(top), 0), min(int(bottom) + 1, shape[0]))
    xs, ys = (grid.ravel() for grid in np.meshgrid(columns, rows))
    along, down = ((xs + 0.5) * x + (ys + 0.5) * y for x, y in directions(line.angle))
    depths = np.min([along - line.left, line.right - along, down - line.top, line.bottom - down], 0)
    return xs[depths > 0], ys[depths > 0], depths[depths > 0]
