"""Where a line of text lies, and which of its characters the font lacks."""

import logging
import re
import warnings
from typing import Any

import numpy as np
from matplotlib.cbook import is_math_text

from crossjudge.doccheck.figures.geometry import directions
from crossjudge.state.doccheck import Line, Point

_MISSING = re.compile(r"Glyph (\d+) .*missing from|does not have a glyph for .*\[U\+(\w+)\]", re.S)
_MARKUP = re.compile(r"\\math\w+|[${}^_]")
_SYMBOL = re.compile(r"\\[A-Za-z]+")


def typeset_line(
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


def outlined_line(text: Any, path: Any, transform: Any, canvas_height: float) -> Line:
    points = np.concatenate(path.to_polygons(transform) or [transform.transform(path.vertices)])
    points[:, 1] = canvas_height - points[:, 1]
    angle = float(text.get_rotation())
    along, down = (points @ way for way in directions(angle))
    words = max(text.get_text().split("\n"), key=len)
    box = (along.min(), along.max(), down.min(), down.max())
    return _line(angle, box, words, is_math_text(words))


def missing_glyphs(renderer: Any, text: Any) -> str:
    """Lays the text out again and listens. Mathtext logs where plain text warns."""
    if text.get_usetex():
        return ""
    listener, logger = _Listener(), logging.getLogger("matplotlib.mathtext")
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
    said = [*listener.messages, *(str(warning.message) for warning in caught)]
    found = filter(None, map(_MISSING.search, said))
    codes = sorted({int(each[1]) if each[1] else int(each[2], 16) for each in found})
    return ", ".join(f"U+{code:04X}" for code in codes)


class _Listener(logging.Handler):
    def __init__(self) -> None:
        super().__init__()
        self.messages: list[str] = []

    def emit(self, record: logging.LogRecord) -> None:
        self.messages.append(record.getMessage())


def _line(angle: float, box: tuple[float, ...], words: str, ismath: bool) -> Line:
    left, right, top, bottom = (round(float(edge), 1) for edge in box)
    shown = _SYMBOL.sub("x", _MARKUP.sub("", words)) if ismath else words
    characters = max(len(shown.strip()), 1)
    return Line(angle=angle, left=left, right=right, top=top, bottom=bottom, characters=characters)
