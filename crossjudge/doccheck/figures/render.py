"""Checking the figures that a script draws."""

import math
from collections.abc import Sequence
from pathlib import Path

from crossjudge.config.sync import blocking
from crossjudge.doccheck.figures.rules import MIN_RATIO, SCALE, faults_in, problems_in
from crossjudge.providers.files import check_writable
from crossjudge.state.doccheck import Drawing, RenderResult
from crossjudge.state.errors import UsageError

TIMEOUT = 120.0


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
    from crossjudge.doccheck.figures.outlines import write_outline

    if not first:
        return ()
    paths = [first, *(first.with_stem(f"{first.stem}-{n + 1}") for n in range(1, len(drawings)))]
    for drawing, path in zip(drawings, paths, strict=True):
        write_outline(drawing, faults_in(drawing, scale=scale, min_ratio=min_ratio), path)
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
