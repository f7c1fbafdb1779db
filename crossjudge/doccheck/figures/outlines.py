"""Writing a figure with each problem outlined."""

import io
from collections.abc import Sequence
from pathlib import Path

from crossjudge.doccheck.figures.geometry import bounds, corners
from crossjudge.doccheck.figures.rules import Fault
from crossjudge.state.doccheck import Drawing, Label, Rule
from crossjudge.state.errors import UsageError

_LOUD, _QUIET, _MAT = "#d0006f", "#e69f00", "#e4e4e4"


def write_outline(drawing: Drawing, faults: Sequence[Fault], path: Path) -> None:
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
