"""What a finder and a judge may see, and what each must answer."""

from collections.abc import Collection
from pathlib import Path
from typing import ClassVar

from crossjudge.engine.prompts import View, load_templates
from crossjudge.engine.replies import Form
from crossjudge.state.base import Frozen
from crossjudge.state.findings import VOTES, Category, Severity
from crossjudge.text.drafts import Ballot, read_verdicts
from crossjudge.text.schemas import OPTIONAL_TEXT, TEXT, listing, object_schema, one_of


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


class Allegation(Frozen):
    """A finding with no trace of who made it."""

    id: str
    title: str
    path: str
    line: int
    severity: Severity
    category: Category
    rationale: str
    quote: str | None


class JudgeView(ChangeView):
    allegations: tuple[Allegation, ...]


def verdicts_form(asked: Collection[str], judge: str) -> Form[Ballot]:
    # The reason comes before the verdict, so that a model decides after it has looked.
    verdict = object_schema(
        id=TEXT,
        reason=TEXT,
        quote=OPTIONAL_TEXT,
        verdict=one_of(VOTES),
        confidence={"type": ["number", "null"]},
    )
    signature = listing("verdicts", "Give your answer: a ruling on each allegation.", verdict)
    return Form(signature, lambda answer: read_verdicts(answer, asked, judge))
