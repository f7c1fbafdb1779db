"""Reading the replies `challenges` and `refutations`."""

from collections.abc import Collection
from typing import Any, NamedTuple

from crossjudge.nodes.challenge.rules.checklists import key_of
from crossjudge.state.base import Json
from crossjudge.state.challenge import (
    CELL_STATUSES,
    DIMENSIONS,
    FITS,
    IMPACTS,
    NAMED_KINDS,
    RULINGS,
    SEVERITIES,
    SYMPTOM_STATUSES,
    Attack,
    Cause,
    Cell,
    Charge,
    Decline,
    Probe,
    Refutation,
    SymptomAnswer,
)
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
from crossjudge.text.drafts import rulings_in

_NOTHING = ("", "none", "null", "n/a", "no", "false")


class ListCheck(NamedTuple):
    """One check in a filter."""

    reference: str
    is_allow_list: bool
    refuses_only_a_written_set: bool
    reason: str


class Put(NamedTuple):
    """A reply before code has grounded it. `attack` holds no challenges yet."""

    attack: Attack
    charges: tuple[Charge, ...] = ()
    checks: tuple[ListCheck, ...] = ()


def read_challenges(answer: Json, wanted: Collection[str]) -> Put:
    """One unreadable challenge spoils the reply, since dropping it would hide a defect.

    `wanted` names the fields that were asked for. A variant's field that is absent is a gap.
    """
    if declined := _decline(answer.get("unsupported")):
        return Put(Attack(declined=declined))

    def rows(key: str) -> list[Json]:
        return items_of(answer, key) if key in wanted and answer.get(key) is not None else []

    attack = Attack(
        summary=present_text(answer, "summary"),
        solid=tuple(filter(str.strip, texts_of(answer, "solid"))),
        not_examined=tuple(filter(str.strip, texts_of(answer, "not_examined"))),
        symptoms=tuple(map(_symptom, rows("symptoms"))),
        cause=_cause(answer.get("cause")) if "cause" in wanted else None,
        cells=tuple(map(_cell, rows("coverage"))),
        probes=tuple(map(read_probe, rows("probes"))),
    )
    charges = tuple(map(_charge, items_of(answer, "challenges")))
    return Put(attack, charges, tuple(map(_check, rows("checks"))))


def read_refutations(answer: Json, asked: Collection[str]) -> tuple[dict[str, Refutation], int]:
    def gist(each: Refutation) -> object:
        return each.verdict, each.severity, bool(each.unstated_fact)

    return rulings_in(items_of(answer, "refutations"), asked, _refutation, gist)


def read_probe(item: Json) -> Probe:
    if not isinstance(item.get("input"), str):
        raise MalformedReplyError('a probe has no "input"')
    expected = optional_text(item, "expected") and required_word(
        item, "expected", CELL_STATUSES[:2]
    )
    return Probe(
        input=item["input"],
        expected="admitted" if expected == "admitted" else "refused",
        section=optional_text(item, "section"),
        why=optional_text(item, "why"),
    )


def _decline(said: Any) -> Decline | None:
    if not said:
        return None
    if not isinstance(said, dict):
        raise MalformedReplyError('"unsupported" is not an object')
    reason = optional_text(said, "reason")
    return Decline(reason=reason, owner=optional_text(said, "owner")) if reason else None


def _charge(item: Json) -> Charge:
    kind = spelling(optional_text(item, "kind") or "")
    cited = item.get("reference")
    return Charge(
        title=required_text(item, "title").strip(),
        dimension=required_word(item, "dimension", DIMENSIONS),
        severity=required_word(item, "severity", SEVERITIES),
        impact=required_word(item, "impact", IMPACTS),
        kind=next((each for each in NAMED_KINDS if each == kind), "defect"),
        reference=_reference(item) or required_text(item, "reference"),
        quote=optional_text(cited if isinstance(cited, dict) else {}, "quote")
        or optional_text(item, "quote"),
        attack=required_text(item, "attack"),
        evidence=present_text(item, "evidence"),
        root_cause=optional_text(item, "root_cause"),
        signature=_signature(item),
        required_change=present_text(item, "required_change"),
        occurrences=tuple(texts_of(item, "occurrences")),
    )


def _signature(item: Json) -> str:
    """A word that names no invariant must not merge unrelated challenges."""
    said = required_text(item, "signature").strip()
    is_empty = said.lower() in (*_NOTHING, "new", "unknown", "other")
    return key_of(required_text(item, "title")) if is_empty else said


def _reference(item: Json) -> str:
    if not isinstance(cited := item.get("reference"), dict):
        return (optional_text(item, "reference") or "").strip()
    path = optional_text(cited, "path") or required_text(cited, "file")
    return f"{path}:{cited['line']}" if cited.get("line") else path


def _symptom(item: Json) -> SymptomAnswer:
    return SymptomAnswer(
        id=required_text(item, "id"),
        status=required_word(item, "status", SYMPTOM_STATUSES),
        reference=_reference(item),
        reason=present_text(item, "reason"),
    )


def _cause(said: Any) -> Cause | None:
    if said is None:
        return None
    if not isinstance(said, dict):
        raise MalformedReplyError('"cause" is not an object')
    verdict = required_word(said, "verdict", FITS)
    return Cause(verdict=verdict, reference=_reference(said), reason=present_text(said, "reason"))


def _cell(item: Json) -> Cell:
    return Cell(
        section=required_text(item, "section"),
        reader=required_text(item, "reader").strip(),
        status=required_word(item, "status", CELL_STATUSES),
        inputs=optional_text(item, "inputs") or "",
        reference=_reference(item),
    )


def _check(item: Json) -> ListCheck:
    return ListCheck(
        _reference(item),
        required_word(item, "list", ("allow", "deny")) == "allow",
        required_flag(item, "refuses_only_a_written_set"),
        present_text(item, "reason"),
    )


def _refutation(item: Json) -> Refutation | None:
    """A verdict with no attempt behind it is none."""
    verdict = next((each for each in RULINGS if each == spelling(str(item["verdict"]))), None)
    if not verdict or not (attempt := optional_text(item, "attempt")):
        return None
    fact = attempt if item.get("unstated_fact") is True else str(item.get("unstated_fact"))
    rated = optional_text(item, "severity")
    return Refutation(
        verdict=verdict,
        attempt=attempt,
        unstated_fact=None if fact.strip(" .").lower() in _NOTHING else fact,
        severity=next((each for each in SEVERITIES if each == spelling(rated or "")), None),
    )
