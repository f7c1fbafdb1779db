"""What the auditors and the matcher may see, and what the matcher must answer."""

from pathlib import Path
from typing import ClassVar

from crossjudge.engine.prompts import View, load_templates
from crossjudge.engine.replies import Form
from crossjudge.nodes.blindspot.rules.pairs import SIGNALS, read_pairs
from crossjudge.state.base import Frozen
from crossjudge.state.blindspot import ArtifactType, Pair
from crossjudge.text.schemas import BOOLEAN, TEXT, answer, list_of, object_schema

BUILT_IN_REVIEWERS = Path(__file__).with_name("reviewers")


def blindspot_templates() -> dict[str, str]:
    return load_templates(Path(__file__).with_name("templates"))


class ExternalView(View):
    """Neither the reviewer's instructions, nor anything that the inside seat said."""

    instructions: ClassVar[tuple[str, ...]] = ("artifact_type",)

    files: str
    artifact_type: ArtifactType
    focus: str


class InsideView(View):
    instructions: ClassVar[tuple[str, ...]] = ("reviewer",)

    files: str
    reviewer: str


class Anonymous(Frozen):
    """A finding with no trace of who made it. Severity is left out: it is no signal."""

    id: str
    title: str
    path: str
    line: int
    quote: str | None
    rationale: str
    fix: str | None


class MatcherView(View):
    """Both auditors' findings in one shuffled list."""

    findings: tuple[Anonymous, ...]


def matches_form() -> Form[list[Pair]]:
    pair = object_schema(a=TEXT, b=TEXT, **dict.fromkeys(SIGNALS, BOOLEAN))
    description = "Give your answer: the pairs of findings that have something in common."
    return Form(answer("matches", description, pairs=list_of(pair)), read_pairs, key="pairs")
