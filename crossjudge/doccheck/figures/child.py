"""The process that runs a script, and measures each figure before it is changed or lost."""

import hashlib
import os
import runpy
import sys
import threading
import time
import traceback
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib import pyplot
from matplotlib.backend_bases import FigureCanvasBase
from matplotlib.figure import Figure, FigureBase

from crossjudge.doccheck.figures.measurements import measure_figure
from crossjudge.doccheck.figures.script import FINISHED, UNMEASURED

# The options of `savefig` that change what is seen.
_VISIBLE_OPTIONS = ("bbox_inches", "pad_inches", "bbox_extra_artists", "facecolor", "edgecolor")


class Watcher:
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
        if not (drawing := measure_figure(figure, self._figures[figure], self._pictures)):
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


def main(script: str, folder: str, pictures: str) -> None:
    watcher = Watcher(Path(folder), bool(pictures))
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
