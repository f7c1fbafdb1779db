"""Drawing to a file, with no display and without pyplot's global state."""

import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any

from crossjudge.evaluation.intervals import Interval
from crossjudge.providers.files import check_writable
from crossjudge.state.errors import UsageError, missing_extra
from crossjudge.text.wording import one_line

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# Okabe and Ito's palette, which colour-blind readers can tell apart.
COLOURS = ("#0072B2", "#E69F00", "#009E73", "#D55E00", "#CC79A7", "#56B4E9")
_LONGEST_LABEL = 32
# Without a date, the same figures give the same bytes.
_METADATA: dict[str, dict[str, Any]] = {
    ".png": {},
    ".svg": {"Date": None},
    ".pdf": {"CreationDate": None},
}
_STYLE: Any = {
    "axes.axisbelow": True,
    "axes.spines.right": False,
    "axes.spines.top": False,
    "font.size": 9,
    "grid.color": "#e4e4e4",
    "svg.fonttype": "none",
    "svg.hashsalt": "crossjudge",
    # Labels are other people's text, in which "$" is a dollar.
    "text.parse_math": False,
}


def check_plot(path: Path) -> None:
    """Call this before any work, so that none is lost to a plot that cannot be made."""
    if path.suffix.lower() not in _METADATA:
        raise UsageError(f"{path} is not a plot's name.", "End it in .png, .svg or .pdf.")
    if not find_spec("matplotlib"):
        raise missing_extra("figures")
    check_writable(path)


@contextmanager
def plot(path: Path, title: str, *, panels: int, rows: int) -> Iterator[list["Axes"]]:
    """Panels side by side that share `rows` labelled rows. The file is written on leaving."""
    check_plot(path)
    from matplotlib import style
    from matplotlib.figure import Figure

    with style.context(["default", _STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        size = (max(6.5, 2 + 2.7 * panels), min(60, 1.3 + 0.28 * max(rows, 3)))
        figure = Figure(figsize=size, layout="constrained")
        figure.suptitle(title, wrap=True)
        yield list(figure.subplots(1, panels, sharey=True, squeeze=False)[0])
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            figure.savefig(path, dpi=150, metadata=_METADATA[path.suffix.lower()])
        except OSError as error:
            cause = f"{path} cannot be written: {error.strerror}."
            raise UsageError(cause, "Check the path.") from None


def dots(
    axes: "Axes",
    title: str,
    labels: Sequence[str],
    values: Sequence[Interval | float | None],
    *,
    share: bool = False,
    colours: Sequence[str] | None = None,
) -> None:
    """A row for each label, from the top. An interval is a line, and None reads "unknown"."""
    for row, value in enumerate(values):
        colour = colours[row] if colours else COLOURS[0]
        if value is None:
            place = axes.get_yaxis_transform()
            axes.text(0.03, row, "unknown", transform=place, va="center", color="#666666")
            continue
        if isinstance(value, Interval):
            axes.hlines(row, value.low, value.high, color=colour, alpha=0.5, linewidth=2)
            value = value.value
        axes.plot(value, row, "o", color=colour, clip_on=False)
    axes.set_yticks(range(len(labels)), [_shortened(one_line(label)) for label in labels])
    axes.set_ylim(len(labels) - 0.4, -0.6)
    axes.set_xlim(0, 1 if share else axes.dataLim.x1 * 1.1 if any(values) else 1)
    axes.locator_params(axis="x", nbins=5)
    axes.tick_params(axis="y", length=0)
    axes.set_title(title)
    axes.grid(axis="x")


def _shortened(label: str) -> str:
    return label if len(label) <= _LONGEST_LABEL else label[: _LONGEST_LABEL - 1] + "…"
