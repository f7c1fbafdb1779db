"""What a finder and a judge may see."""

from pathlib import Path
from typing import ClassVar

from crossjudge.engine.cross_examine import Anonymized
from crossjudge.engine.prompts import View, load_templates
from crossjudge.state.findings import Category, Severity


def review_templates() -> dict[str, str]:
    return load_templates(Path(__file__).with_name("templates"))


class ChangeView(View):
    diff: str
    conventions: str = ""
    # Filled for a seat that cannot call tools.
    surroundings: str = ""


class FinderView(ChangeView):
    """Nothing from another seat, and not the author's description of the change."""

    instructions: ClassVar[tuple[str, ...]] = ("lens",)

    lens: str


class Allegation(Anonymized):
    title: str
    path: str
    line: int
    severity: Severity
    category: Category
    rationale: str
    quote: str | None


class JudgeView(ChangeView):
    allegations: tuple[Allegation, ...]
