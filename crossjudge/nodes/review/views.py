"""What a finder and a judge may see, and what each must answer."""

from collections.abc import Collection
from pathlib import Path
from typing import ClassVar

from crossjudge.nodes.prompts import View, load_templates
from crossjudge.nodes.requests import Form
from crossjudge.rules.normalising import Ballot, read_drafts, read_verdicts
from crossjudge.rules.replies import object_schema
from crossjudge.state.base import Frozen, Json
from crossjudge.state.calls import Signature
from crossjudge.state.findings import CATEGORIES, SEVERITIES, VOTES, Category, Draft, Severity

_TEXT = {"type": "string"}
_OPTIONAL_TEXT = {"type": ["string", "null"]}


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


def findings_form() -> Form[list[Draft]]:
    finding = object_schema(
        path=_TEXT,
        line={"type": "integer"},
        quote=_OPTIONAL_TEXT,
        title=_TEXT,
        rationale=_TEXT,
        severity=_one_of(SEVERITIES),
        category=_one_of(CATEGORIES),
        fix=_OPTIONAL_TEXT,
    )
    return Form(_listing("findings", "Give your answer: the defects found.", finding), read_drafts)


def verdicts_form(asked: Collection[str], judge: str) -> Form[Ballot]:
    # The reason comes before the verdict, so that a model decides after it has looked.
    verdict = object_schema(
        id=_TEXT,
        reason=_TEXT,
        quote=_OPTIONAL_TEXT,
        verdict=_one_of(VOTES),
        confidence={"type": ["number", "null"]},
    )
    signature = _listing("verdicts", "Give your answer: a ruling on each allegation.", verdict)
    return Form(signature, lambda answer: read_verdicts(answer, asked, judge))


def _listing(name: str, description: str, item: Json) -> Signature:
    parameters = object_schema(**{name: {"type": "array", "items": item}})
    return Signature(name=name, description=description, parameters=parameters)


def _one_of(words: Collection[str]) -> Json:
    return {"type": "string", "enum": list(words)}
