"""What each judge of a claim may see, and what it must answer."""

from math import isfinite
from pathlib import Path
from typing import Any, ClassVar, NamedTuple, get_args

from crossjudge.engine.prompts import View, load_templates
from crossjudge.engine.replies import Form
from crossjudge.state import claim as words
from crossjudge.state.base import Frozen, Json
from crossjudge.state.claim import Assessment, Domain, Probe, Quote, SourceTried, Testimony
from crossjudge.text.answers import (
    MalformedReplyError,
    items_of,
    optional_text,
    present_text,
    required_flag,
    required_text,
    required_word,
    spelling,
    texts_of,
)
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

MOST_SUB_CLAIMS = 50
MOST_PROBES = 50


class Split(NamedTuple):
    familiar: bool
    sub_claims: list[Assessment]
    # For each, the id that it gave, if it was asked about known sub-claims.
    ids: list[str | None]


def read_route(answer: Json) -> tuple[words.Kind, str]:
    return required_word(answer, "kind", get_args(words.Kind)), present_text(answer, "reason")


def read_split(answer: Json) -> Split:
    items = items_of(answer, "sub_claims")
    if not 0 < len(items) <= MOST_SUB_CLAIMS:
        raise MalformedReplyError(f"it must hold from 1 to {MOST_SUB_CLAIMS} sub-claims")
    ids = [None if item.get("id") is None else str(item["id"]) for item in items]
    return Split(required_flag(answer, "familiar"), list(map(_assessment, items)), ids)


def read_testimony(answer: Json) -> Testimony:
    return Testimony(
        support=required_word(answer, "support", get_args(words.Support)),
        domain_match=required_word(answer, "domain_match", get_args(words.DomainMatch)),
        sources_checked=tuple(
            SourceTried(
                location=required_text(item, "location"),
                source_type=_source_type(item),
                query=optional_text(item, "query"),
                result=optional_text(item, "result"),
            )
            for item in items_of(answer, "sources_checked")
        ),
        quotes=tuple(
            Quote(
                quote=present_text(item, "quote"),
                location=required_text(item, "location"),
                source_type=_source_type(item),
            )
            for item in items_of(answer, "quotes")
        ),
        reasoning=present_text(answer, "reasoning"),
        vendor_domains=tuple(texts_of(answer, "vendor_domains")),
    )


def read_probes(answer: Json) -> list[Probe]:
    if len(items := items_of(answer, "probes")) > MOST_PROBES:
        raise MalformedReplyError(f"it proposes more than {MOST_PROBES} commands")
    if any(not texts_of(item, "argv") or item.get("sub_claim") is None for item in items):
        raise MalformedReplyError('a probe has no "argv" or no "sub_claim"')
    return [
        Probe(sub_claim=str(item["sub_claim"]), argv=item["argv"], why=present_text(item, "why"))
        for item in items
    ]


def _assessment(item: Json) -> Assessment:
    if item.get("flags") is None:
        raise MalformedReplyError('a sub-claim has no "flags"')
    # An unknown flag could be a cap, misspelt, so it is never ignored.
    flags = (
        required_word({"flags": f}, "flags", get_args(words.Flag)) for f in texts_of(item, "flags")
    )
    return Assessment(
        text=required_text(item, "text").strip(),
        criticality=required_word(item, "criticality", get_args(words.Criticality)),
        evidence_type=required_word(item, "evidence_type", get_args(words.EvidenceType)),
        domain=required_word(item, "domain", get_args(words.Domain)),
        stability=required_word(item, "stability", get_args(words.Stability)),
        specific=required_flag(item, "specific"),
        flags=tuple(dict.fromkeys(flags)),
        contradicted=required_flag(item, "contradicted"),
        confidence=_percent(item.get("confidence")),
        rationale=present_text(item, "rationale"),
        observation=optional_text(item, "observation"),
    )


def _percent(value: Any) -> float:
    try:
        number = float(str(value).removesuffix("%"))
    except ValueError:
        number = float("nan")
    if not isfinite(number):
        raise MalformedReplyError('a sub-claim\'s "confidence" is not a number')
    return round(number * 100, 6) if 0 < number < 1 else min(max(number, 0.0), 100.0)


def _source_type(item: Json) -> words.SourceType:
    """A label that we do not know earns no priority."""
    said = spelling(required_text(item, "source_type"))
    known: tuple[words.SourceType, ...] = get_args(words.SourceType)
    return next((kind for kind in known if kind == said), "unknown")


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
    return Form(signature, read_route, key="kind")


def rubric_form(*, with_ids: bool) -> Form[Split]:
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
    return Form(signature, read_split, key="sub_claims")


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
    return Form(signature, read_testimony, key="support")


def probes_form() -> Form[list[Probe]]:
    probe = object_schema(sub_claim=TEXT, why=TEXT, argv=list_of(TEXT))
    return Form(listing("probes", "Give your answer: the commands.", probe), read_probes)


def _words(literal: object) -> Json:
    return one_of(get_args(literal))
