"""Results, and the table that shows them."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import median

TIMES = "\N{MULTIPLICATION SIGN}"


@dataclass(frozen=True)
class Figure:
    what: str
    value: float
    unit: str
    # The most that is acceptable. None for a figure that only informs.
    goal: float | None
    detail: str

    @property
    def missed(self) -> bool:
        return self.goal is not None and self.value > self.goal


def ratio(what: str, ours: Sequence[float], base: Sequence[float], goal: float | None) -> Figure:
    """Each pair ran side by side, so a machine that drifts leaves their ratio alone."""
    ratios = [first / second for first, second in zip(ours, base, strict=True)]
    detail = (
        f"{median(ours):.2f} s against {median(base):.2f} s;"
        f" pairs {min(ratios):.2f} to {max(ratios):.2f}"
    )
    return Figure(what, median(ratios), TIMES, goal, detail)


def table(figures: Sequence[tuple[str, Figure]]) -> str:
    """In Markdown, ready for the docs."""
    header = ("benchmark", "figure", "result", "goal", "detail")
    rows = [(name, each.what, _result(each), _goal(each), each.detail) for name, each in figures]
    widths = [max(map(len, column)) for column in zip(header, *rows, strict=True)]
    lines = [header, ["-" * width for width in widths], *rows]
    return "\n".join(f"| {' | '.join(map(str.ljust, line, widths))} |" for line in lines)


def save(path: Path, benchmark: str, figures: Sequence[Figure]) -> None:
    """Results alone, so that no goal or detail can vouch for a wrong figure in the README."""
    saved = json.loads(path.read_bytes()) if path.exists() else {}
    saved[benchmark] = {each.what: round(each.value, 4) for each in figures}
    path.write_text(json.dumps(saved, indent=1, ensure_ascii=False) + "\n", encoding="utf-8")


def _result(figure: Figure) -> str:
    is_whole = isinstance(figure.value, int) or figure.value >= 100
    return f"{figure.value:.{0 if is_whole else 2}f} {figure.unit}".strip()


def _goal(figure: Figure) -> str:
    if figure.goal is None:
        return ""
    return f"at most {figure.goal:g} {figure.unit}".strip() + (
        ": MISSED" if figure.missed else ": met"
    )
