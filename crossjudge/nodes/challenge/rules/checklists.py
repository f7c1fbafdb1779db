"""The symptoms, signatures and grammar that come with a target, and what is said of a fix."""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

from crossjudge.state.challenge import (
    Attack,
    Charge,
    Checklist,
    Entry,
    Symptom,
    SymptomAnswer,
    Tested,
)
from crossjudge.text.encoding import split_lines, well_formed

_MARKER = re.compile(r"\s*(?:[-*+•]|\d+(?:\.\d+)+\.?|\d+[.)])\s+(?:\[[ xX]\]\s+)?")
_HEADING = re.compile(r"#{1,6}\s.*|[^:]{1,40}:")
# A line that was wrapped in mid-sentence.
_CUT = re.compile(r".{60,}[^.!?]$")
_RULED = re.compile(r"[-=*_]{3,}")
_CAUSE = re.compile(r"(?:(?:the|stated|root)[\s_]+)*(?:cause|fix|diagnosis)\b[*_]*\s*(?::|$)", re.I)
_PRODUCTION = re.compile(r"(?:\[\d+\]\s*)?<?([A-Za-z_][\w -]{0,60}?)>?\s*(?:::=|:=|<-|->|→|=)")

Line = tuple[int, str]


def key_of(name: str) -> str:
    """Two spellings of one signature, section or reader have the same key."""
    return "-".join(re.findall(r"[^\W_]+", name.casefold())) or name.strip()


def entry_named(name: str, checklist: Checklist) -> Entry | None:
    """By its id, or else by its title."""
    key = key_of(name)
    by_id = (each for each in checklist.entries if key.split("-")[0] == each.id.lower())
    by_title = (each for each in checklist.entries if key == key_of(each.title))
    return next(by_id, None) or next(by_title, None)


def symptoms_in(text: str) -> tuple[Entry, ...]:
    """Every item or line, apart from headings and what is labelled as the cause or the fix."""
    symptoms, about_cause = [], False
    for number, item, is_heading in _items(text, is_prose=True):
        if is_heading:
            about_cause = bool(_CAUSE.fullmatch(item.strip("#*_ ")))
        elif not (about_cause or _CAUSE.match(item.lstrip("*_"))):
            symptoms.append((number, item))
    return _entries("S", symptoms)


def signatures_in(text: str) -> tuple[tuple[str, str], ...]:
    """Each name, with what follows it after a colon or a dash."""
    known: dict[str, tuple[str, str]] = {}
    for _, item, is_heading in _items(text):
        name, *meaning = re.split(r":\s|\s[-\u2013—#]\s", item, maxsplit=1)
        if not is_heading and not item.startswith("#") and (name := name.strip("`*\"' ")):
            known.setdefault(key_of(name), (name, "".join(meaning).strip()))
    return tuple(known.values())


def sections_in(text: str, path: str) -> tuple[Entry, ...]:
    """Its headings; else its productions; else its list items; else its lines."""
    lines = list(enumerate(split_lines(text), 1))
    productions = {m[1]: n for n, line in reversed(lines) if (m := _PRODUCTION.match(line))}
    rules = sorted((number, name) for name, number in productions.items())
    # Outside Markdown, `#` starts a comment.
    headings = _headings(text) if not rules or path.lower().endswith((".md", ".markdown")) else []
    items = [(number, item) for number, item, is_heading in _items(text) if not is_heading]
    marked = [(number, item) for number, item in items if _MARKER.match(lines[number - 1][1])]
    return _entries("G", headings or rules or marked or items)


def charges_from(attack: Attack, symptoms: Checklist) -> Iterator[Charge]:
    """These are refuted like any other challenge."""
    for answer in attack.symptoms:
        if answer.status == "remaining":
            entry = entry_named(answer.id, symptoms)
            yield Charge(
                title=f"Symptom remains: {entry.title if entry else answer.id}",
                dimension="root_cause",
                severity="blocker",
                impact="user_visible",
                kind="remaining_symptom",
                reference=answer.reference or f"{symptoms.path}:{entry.line if entry else 1}",
                attack=answer.reason,
                evidence="",
                signature=f"symptom-{(entry or answer).id.lower()}-is-resolved",
                required_change="Remove the cause of this symptom.",
                entry=entry.id if entry else None,
            )
    if attack.cause and attack.cause.verdict == "mismatch":
        yield Charge(
            title="The stated cause does not fit what the diff changes",
            dimension="root_cause",
            severity="concern",
            impact="internal",
            kind="wrong_cause",
            reference=attack.cause.reference or symptoms.path,
            attack=attack.cause.reason,
            evidence="",
            signature="fix-addresses-its-stated-cause",
            required_change="Correct the diagnosis, or change the code that it blames.",
        )


def symptom_statuses(
    symptoms: Checklist, answers: Sequence[SymptomAnswer], challenges: Sequence[Tested]
) -> Iterator[Symptom]:
    """One seat's `remaining` outweighs the other's `resolved`, until it is refuted."""
    for entry in symptoms.entries:
        claims = [c for c in challenges if c.kind == "remaining_symptom" and c.entry == entry.id]
        own = [each for each in answers if entry_named(each.id, symptoms) == entry]
        ranked = [
            *(("remaining", c.where, c.attack) for c in claims if c.verdict != "refuted"),
            *(("resolved", a.reference, a.reason) for a in own if a.status == "resolved"),
            *(("resolved", c.where, c.refutation) for c in claims if c.grounded),
            *(("unverified", a.reference, a.reason) for a in own),
            ("unverified", None, None),
        ]
        found = dict(zip(("status", "reference", "reason"), ranked[0], strict=True))
        yield Symptom.model_validate({"id": entry.id, "title": entry.title} | found)


def _headings(text: str) -> list[Line]:
    """Without the document's title, and those that only group others."""
    from markdown_it import MarkdownIt

    tokens = MarkdownIt().parse(text)
    opened = [index for index, token in enumerate(tokens) if token.type == "heading_open"]
    levels = [tokens[index].tag for index in opened]
    headings = []
    for position, index in enumerate(opened):
        is_title = position == 0 and all(level > levels[0] for level in levels[1:])
        groups = index + 3 in opened[position + 1 : position + 2]
        if not is_title and not (groups and tokens[index + 3].tag > levels[position]):
            headings.append(((tokens[index].map or [0])[0] + 1, tokens[index + 1].content))
    return headings


def _items(text: str, *, is_prose: bool = False) -> Iterator[tuple[int, str, bool]]:
    """Each line, without its marker. What is fenced or indented under it belongs to it."""
    with suppress(ValueError, RecursionError):
        if isinstance(given := json.loads(text), list | dict):
            yield from [(1, well_formed(each), False) for each in _json_items(given)]
            return
    items: list[tuple[int, list[str], bool]] = []
    fenced, margin = False, 0
    for number, line in enumerate(split_lines(text), 1):
        words, indent = " ".join(line.split()), len(line) - len(line.lstrip())
        open_item = items[-1][1] if items and not items[-1][2] else None
        follows_on = is_prose and open_item and words[:1].islower() and _CUT.match(open_item[-1])
        if words.startswith(("```", "~~~")):
            fenced = not fenced
        elif not words or _RULED.fullmatch(words):
            continue
        elif open_item and (fenced or follows_on or (indent > margin and not _MARKER.match(line))):
            open_item.append(words)
        else:
            marker, margin = _MARKER.match(line), indent
            is_heading = not marker and bool(_HEADING.fullmatch(words))
            items.append((number, [_MARKER.sub("", words, 1) if marker else words], is_heading))
    yield from ((number, " ".join(pieces), is_heading) for number, pieces, is_heading in items)


def _json_items(given: Any) -> Iterator[str]:
    if isinstance(given, dict):
        for key, value in given.items():
            yield from _json_items(value) if isinstance(value, list) else [f"{key}: {value}"]
        return
    for each in given:
        yield ": ".join(map(str, each.values())) if isinstance(each, dict) else str(each)


def _entries(letter: str, lines: Sequence[Line]) -> tuple[Entry, ...]:
    return tuple(
        Entry(id=f"{letter}{position}", title=title[:500], line=number)
        for position, (number, title) in enumerate(lines, 1)
    )
