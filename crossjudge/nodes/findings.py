"""The reply `findings`, which every protocol that looks for defects asks for."""

from crossjudge.nodes.requests import Form
from crossjudge.rules.normalising import Annotated, read_annotated, read_drafts
from crossjudge.rules.schemas import OPTIONAL_TEXT, TEXT, listing, object_schema, one_of
from crossjudge.state.calls import Signature
from crossjudge.state.findings import CATEGORIES, SEVERITIES, Draft


def findings_form() -> Form[list[Draft]]:
    return Form(_signature(), read_drafts)


def findings_form_with(*extras: str) -> Form[list[Annotated]]:
    """Each finding may also have the optional text fields that `extras` names."""
    return Form(_signature(*extras), lambda answer: read_annotated(answer, extras))


def _signature(*extras: str) -> Signature:
    finding = object_schema(
        path=TEXT,
        line={"type": "integer"},
        quote=OPTIONAL_TEXT,
        title=TEXT,
        rationale=TEXT,
        severity=one_of(SEVERITIES),
        category=one_of(CATEGORIES),
        fix=OPTIONAL_TEXT,
        **dict.fromkeys(extras, OPTIONAL_TEXT),
    )
    return listing("findings", "Give your answer: the defects found.", finding)
