"""What the auditors and the matcher may see, and what the matcher must answer."""

from pathlib import Path
from typing import Annotated, ClassVar

from crossjudge.engine.cross_examine import Anonymized
from crossjudge.engine.prompts import View, load_templates
from crossjudge.nodes.blindspot.rules import SIGNALS
from crossjudge.state.base import Frozen, Json
from crossjudge.state.blindspot import ArtifactType, Pair
from crossjudge.text.answers import MalformedReplyError
from crossjudge.text.schemas import Read

BUILT_IN_REVIEWERS = Path(__file__).with_name("reviewers")
_LONGEST_ID = 100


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


class ShownFinding(Anonymized):
    """Severity is left out: it is no signal."""

    title: str
    path: str
    line: int
    quote: str | None
    rationale: str
    fix: str | None


class MatcherView(View):
    """Both auditors' findings in one shuffled list."""

    findings: tuple[ShownFinding, ...]


def _id(item: Json, key: str) -> str:
    if item.get(key) is None:
        raise MalformedReplyError('a pair has no "a" or no "b"')
    return str(item[key]).strip()[:_LONGEST_ID]


class PairReply(Frozen):
    a: Annotated[str, Read(_id)]
    b: Annotated[str, Read(_id)]
    scope: bool
    root_cause: bool
    fix: bool

    @property
    def pair(self) -> Pair:
        return Pair(a=self.a, b=self.b, signals=tuple(s for s in SIGNALS if getattr(self, s)))
