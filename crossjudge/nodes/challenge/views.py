"""What an attacker and a refuter may see, and what each must answer."""

from collections.abc import Collection, Sequence
from pathlib import Path

from crossjudge.engine.prompts import Prompt, View, load_templates
from crossjudge.engine.replies import Form
from crossjudge.nodes.challenge.case import Target
from crossjudge.nodes.challenge.rules.radius import described
from crossjudge.nodes.challenge.rules.replies import Put, read_challenges, read_refutations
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
    BlastRadius,
    Checklist,
    Dimension,
    Entry,
    Impact,
    Refutation,
    Severity,
    Side,
)
from crossjudge.text.documents import numbered_text
from crossjudge.text.schemas import (
    BOOLEAN,
    OPTIONAL_TEXT,
    TEXT,
    answer,
    list_of,
    listing,
    object_schema,
    one_of,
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


def attack_prompt(target: Target, side: Side, part: int, radius: BlastRadius) -> Prompt:
    given, shared = target.input, target_view(target, part)
    grammar, commands = given.grammar, given.commands
    fills_table = grammar and side == "attacker"
    writes_probes = side == "cross_check" and commands and not commands.generator
    view = AttackView(
        **dict(shared),
        blast_radius=described(radius),
        signatures="\n".join(": ".join(filter(None, each)) for each in given.signatures),
        symptoms=given.symptoms.entries if given.symptoms else (),
        sections=grammar.entries if grammar else (),
        readers="\n".join(given.readers) if fills_table else "",
    )
    wanted = {
        "blast_radius": True,
        "attack": True,
        "severity": True,
        "signatures": given.signatures,
        "challenges": True,
        "after_fix": given.symptoms,
        "filter": grammar,
        "coverage": fills_table,
        "readers": view.readers,
        "probes": writes_probes,
    }
    return _prompt(target, view, [name for name, applies in wanted.items() if applies])


def refuter_prompt(
    target: Target, part: int, challenges: Sequence[Allegation], task: Sequence[str]
) -> Prompt:
    view = RefuterView(**dict(target_view(target, part)), challenges=tuple(challenges))
    return _prompt(target, view, task)


def target_view(target: Target, part: int) -> TargetView:
    def numbered(checklist: Checklist | None) -> str:
        return numbered_text({checklist.path: checklist.text}) if checklist else ""

    return TargetView(
        target=target.parts.texts[part],
        report=numbered(target.input.symptoms),
        grammar=numbered(target.input.grammar),
    )


def _prompt(target: Target, view: TargetView, task: Sequence[str]) -> Prompt:
    context = {
        "part": len(target.parts.texts) > 1,
        "no_code": not target.has_code,
        "report": view.report,
        "grammar": view.grammar,
    }
    subject = "diff" if target.changed else "document"
    return Prompt(view, "system", subject, (*(n for n, on in context.items() if on), *task))
