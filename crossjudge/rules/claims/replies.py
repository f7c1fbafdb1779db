"""Reading the claim protocol's replies."""

from math import isfinite
from typing import Any, NamedTuple, get_args

from crossjudge.rules.replies import (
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
from crossjudge.state import claim as words
from crossjudge.state.base import Json
from crossjudge.state.claim import Assessment, Probe, Quote, SourceTried, Testimony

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
