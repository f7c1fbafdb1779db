"""`render`: checking the figures that a script draws, and outlining their problems."""

import io
import math
from collections.abc import Sequence
from pathlib import Path

from crossjudge.config.sync import blocking
from crossjudge.doccheck.figures.rules import (
    Fault,
    bounds,
    corners,
    faults_in,
    problems_in,
)
from crossjudge.doccheck.options import MIN_RATIO, SCALE, TIMEOUT
from crossjudge.providers.files import check_writable
from crossjudge.state.doccheck import Drawing, Label, RenderResult, Rule
from crossjudge.state.errors import UsageError

_LOUD, _QUIET, _MAT = "#d0006f", "#e69f00", "#e4e4e4"


async def arender_figure(
    script: str | Path,
    *,
    scale: float = SCALE,
    min_ratio: float = MIN_RATIO,
    outline: str | Path | None = None,
    timeout: float = TIMEOUT,
    key_names: Sequence[str] = (),
) -> RenderResult:
    """Runs the script and checks the text in each figure. Raises UsageError if it cannot.

    `outline` is a PNG to write; later figures get `-2`, `-3` and so on after its stem.
    `key_names` are variables that hold credentials, whatever they are called.
    """
    from crossjudge.doccheck.figures.script import measure

    picture = None if outline is None else Path(outline)
    check_options(scale, min_ratio, timeout, picture)
    drawings = await measure(
        Path(script), timeout=timeout, pictures=bool(picture), key_names=key_names
    )
    return RenderResult(
        problems=problems_in(drawings, scale=scale, min_ratio=min_ratio),
        figures=len(drawings),
        texts=sum(len(drawing.labels) for drawing in drawings),
        outlines=write_outlines(drawings, picture, scale, min_ratio),
    )


render_figure = blocking(arender_figure)


def write_outlines(
    drawings: Sequence[Drawing], first: Path | None, scale: float, min_ratio: float
) -> tuple[str, ...]:

    if not first:
        return ()
    paths = [first, *(first.with_stem(f"{first.stem}-{n + 1}") for n in range(1, len(drawings)))]
    for drawing, path in zip(drawings, paths, strict=True):
        _write_outline(drawing, faults_in(drawing, scale=scale, min_ratio=min_ratio), path)
    return tuple(map(str, paths))


def check_options(scale: float, min_ratio: float, timeout: float, outline: Path | None) -> None:
    # NaN fails every comparison, and would pass every figure.
    if not 0 < scale < math.inf:
        raise UsageError(f"The scale cannot be {scale}.", "Give a fraction, such as 0.3 or 1.")
    if not 1 <= min_ratio <= 21:
        raise UsageError(f"The contrast ratio cannot be {min_ratio}.", "Ratios run from 1 to 21.")
    if not 0 < timeout < math.inf:
        raise UsageError(f"The time limit cannot be {timeout}.", "Give a number of seconds.")
    if outline:
        if outline.suffix.lower() != ".png":
            raise UsageError(f"The outline {outline} will be a PNG.", "End its name with .png.")
        check_writable(outline)


def _write_outline(drawing: Drawing, faults: Sequence[Fault], path: Path) -> None:
    """The figure lies on a mat, so that the boxes of clipped text show."""
    # Pillow comes with matplotlib.
    from PIL import Image, ImageDraw, ImageFont

    unit = max(1, round(drawing.dpi / 100))
    margin, font = 40 * unit, ImageFont.load_default(12 * unit)
    figure = Image.open(io.BytesIO(drawing.picture)).convert("RGBA")
    sheet = Image.new("RGB", (figure.width + 2 * margin, figure.height + 2 * margin), _MAT)
    sheet.paste(
        Image.alpha_composite(Image.new("RGBA", figure.size, "white"), figure), (margin,) * 2
    )
    pen = ImageDraw.Draw(sheet)
    for label, rules in _rules_by_label(faults).items():
        # Small text is often all of the text, so it gets a thin box and one note.
        named = [rule for rule in rules if rule != "legibility"]
        for line in label.lines:
            box = [(x + margin, y + margin) for x, y in corners(line, 3 * unit)]
            pen.polygon(box, outline=_LOUD if named else _QUIET, width=unit * (2 if named else 1))
        if named:
            left, top, _, _ = bounds(label.lines)
            tag = ", ".join(named)
            x = min(max(left + margin, 0), sheet.width - pen.textlength(tag, font))
            y = min(max(top + margin - 18 * unit, 0), sheet.height - 16 * unit)
            pen.text((x, y), tag, _LOUD, font, stroke_width=2 * unit, stroke_fill="white")
    if any(fault.rule == "legibility" for fault in faults):
        pen.text((4 * unit, 2 * unit), "thin orange box: legibility", "black", font)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        sheet.save(path, "PNG")
    except OSError as error:
        raise UsageError(f"{path} cannot be written: {error.strerror}.") from None


def _rules_by_label(faults: Sequence[Fault]) -> dict[Label, dict[Rule, None]]:
    rules: dict[Label, dict[Rule, None]] = {}
    for fault in faults:
        for label in fault.labels:
            rules.setdefault(label, {})[fault.rule] = None
    return rules
