"""What each judge of a claim may see, and what it must answer."""

from pathlib import Path
from typing import ClassVar, get_args

from crossjudge.nodes.prompts import View, load_templates
from crossjudge.nodes.requests import Form
from crossjudge.rules.claims import replies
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
from crossjudge.state import claim as words
from crossjudge.state.base import Frozen, Json
from crossjudge.state.claim import Domain, Probe, Testimony


def claim_templates() -> dict[str, str]:
    return load_templates(Path(__file__).with_name("templates"))


class Item(Frozen):
    id: str
    title: str


class ClaimView(View):
    """The claim alone: never its author's reasoning or confidence."""

    claim: str


class RubricView(ClaimView):
    instructions: ClassVar[tuple[str, ...]] = ("lens",)

    lens: str = ""
    observations: str = ""
    sub_claims: tuple[Item, ...] = ()


class ProbeView(ClaimView):
    sub_claims: tuple[Item, ...]
    allowed: str = ""


class EvidenceView(View):
    """One sub-claim's text and domain, and nothing else from the rubric."""

    instructions: ClassVar[tuple[str, ...]] = ("domain",)

    sub_claim: str
    domain: Domain
    # On the second asking, what this same judge tried the first time.
    tried: tuple[str, ...] = ()


def route_form() -> Form[tuple[words.Kind, str]]:
    signature = answer("route", "Give your answer.", reason=TEXT, kind=_words(words.Kind))
    return Form(signature, replies.read_route, key="kind")


def rubric_form(*, with_ids: bool) -> Form[replies.Split]:
    sub_claim = object_schema(
        **({"id": OPTIONAL_TEXT} if with_ids else {}),
        text=TEXT,
        criticality=_words(words.Criticality),
        domain=_words(words.Domain),
        specific=BOOLEAN,
        observation=OPTIONAL_TEXT,
        evidence_type=_words(words.EvidenceType),
        flags=list_of(_words(words.Flag)),
        rationale=TEXT,
        contradicted=BOOLEAN,
        stability=_words(words.Stability),
        confidence={"type": "number"},
    )
    signature = answer(
        "subclaims",
        "Give your answer: the sub-claims, scored.",
        self_check=OPTIONAL_TEXT,
        familiar=BOOLEAN,
        sub_claims=list_of(sub_claim),
    )
    return Form(signature, replies.read_split, key="sub_claims")


def evidence_form() -> Form[Testimony]:
    kind = _words(words.SourceType)
    tried = object_schema(
        location=TEXT, source_type=kind, query=OPTIONAL_TEXT, result=OPTIONAL_TEXT
    )
    signature = answer(
        "evidence",
        "Give your answer: what the sources say.",
        sources_checked=list_of(tried),
        quotes=list_of(object_schema(quote=TEXT, location=TEXT, source_type=kind)),
        reasoning=TEXT,
        support=_words(words.Support),
        domain_match=_words(words.DomainMatch),
        vendor_domains={"type": ["array", "null"], "items": TEXT},
    )
    return Form(signature, replies.read_testimony, key="support")


def probes_form() -> Form[list[Probe]]:
    probe = object_schema(sub_claim=TEXT, why=TEXT, argv=list_of(TEXT))
    return Form(listing("probes", "Give your answer: the commands.", probe), replies.read_probes)


def _words(literal: object) -> Json:
    return one_of(get_args(literal))
