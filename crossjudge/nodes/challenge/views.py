"""What an attacker and a refuter may see, and what each must answer."""

from collections.abc import Collection
from pathlib import Path

from crossjudge.nodes.prompts import View, load_templates
from crossjudge.nodes.requests import Form
from crossjudge.rules.challenge.replies import Put, read_challenges, read_refutations
from crossjudge.rules.schemas import (
    BOOLEAN,
    OPTIONAL_TEXT,
    TEXT,
    answer,
    list_of,
    listing,
    object_schema,
    one_of,
)
from crossjudge.state.base import Frozen, Json
from crossjudge.state.challenge import (
    CELL_STATUSES,
    DIMENSIONS,
    FITS,
    IMPACTS,
    NAMED_KINDS,
    RULINGS,
    SEVERITIES,
    SYMPTOM_STATUSES,
    Dimension,
    Entry,
    Impact,
    Refutation,
    Severity,
)

Rulings = tuple[dict[str, Refutation], int]


def challenge_templates() -> dict[str, str]:
    return load_templates(Path(__file__).with_name("templates"))


class TargetView(View):
    target: str
    # The variants' files, with numbered lines.
    report: str = ""
    grammar: str = ""


class AttackView(TargetView):
    """Nothing from another seat."""

    blast_radius: str
    signatures: str = ""
    symptoms: tuple[Entry, ...] = ()
    sections: tuple[Entry, ...] = ()
    readers: str = ""


class Allegation(Frozen):
    """A challenge with no trace of who made it."""

    id: str
    title: str
    dimension: Dimension
    severity: Severity
    impact: Impact
    reference: str
    quote: str | None
    attack: str
    evidence: str
    # What code found when it checked the references.
    checked: str


class RefuterView(TargetView):
    challenges: tuple[Allegation, ...]


def challenges_form(task: Collection[str]) -> Form[Put]:
    """Each variant's template in `task` adds its fields."""
    # The failure comes before its rating, so that a model rates what it has described.
    challenge = object_schema(
        title=TEXT,
        dimension=one_of(DIMENSIONS),
        kind=one_of(NAMED_KINDS),
        reference=TEXT,
        quote=OPTIONAL_TEXT,
        occurrences=list_of(TEXT),
        attack=TEXT,
        evidence=TEXT,
        root_cause=TEXT,
        signature=TEXT,
        required_change=TEXT,
        impact=one_of(IMPACTS),
        severity=one_of(SEVERITIES),
    )
    fields = {
        "unsupported": object_schema(reason=TEXT, owner=TEXT) | {"type": ["object", "null"]},
        **{key: schema for name in task for key, schema in _variant_fields(name).items()},
        "challenges": list_of(challenge),
        "solid": list_of(TEXT),
        "not_examined": list_of(TEXT),
        "summary": TEXT,
    }
    signature = answer("challenges", "Give your answer: the challenges to the target.", **fields)
    return Form(signature, lambda said: read_challenges(said, fields), instead="unsupported")


def refutations_form(asked: Collection[str], *, rating: bool) -> Form[Rulings]:
    last = {"severity": one_of(SEVERITIES)} if rating else {"unstated_fact": OPTIONAL_TEXT}
    item = object_schema(id=TEXT, attempt=TEXT, verdict=one_of(RULINGS), **last)
    signature = listing("refutations", "Give your answer: a verdict on each challenge.", item)
    return Form(signature, lambda said: read_refutations(said, asked))


def _variant_fields(template: str) -> dict[str, Json]:
    cited = {"reference": TEXT, "reason": TEXT}
    match template:
        case "after_fix":
            symptom = object_schema(id=TEXT, **cited, status=one_of(SYMPTOM_STATUSES))
            cause = object_schema(**cited, verdict=one_of(FITS))
            return {"cause": cause, "symptoms": list_of(symptom)}
        case "coverage":
            cell = object_schema(
                section=TEXT, reader=TEXT, inputs=TEXT, reference=TEXT, status=one_of(CELL_STATUSES)
            )
            check = object_schema(
                **cited, list=one_of(("allow", "deny")), refuses_only_a_written_set=BOOLEAN
            )
            return {"coverage": list_of(cell), "checks": list_of(check)}
        case "probes":
            probe = object_schema(
                section=TEXT, why=TEXT, input=TEXT, expected=one_of(CELL_STATUSES[:2])
            )
            return {"probes": list_of(probe)}
    return {}
