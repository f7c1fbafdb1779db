"""Reading a finding as a model or a findings file words it."""

import re
from collections.abc import Callable, Mapping
from functools import partial
from typing import Annotated

from crossjudge.state.base import Frozen, Json
from crossjudge.state.findings import Category, Draft, Severity
from crossjudge.text.answers import MalformedReplyError, Word, required_text, spelling
from crossjudge.text.schemas import MaybeEmpty, Read, Stripped

_SEVERITIES: Mapping[Severity, str] = {
    "critical": "blocker blocking severe fatal p0",
    "important": "high major medium moderate error warning significant serious p1 p2",
    "minor": "low nit nitpick trivial info note suggestion p3",
}
_CATEGORIES: Mapping[Category, str] = {
    "bug": "bugs correctness logic logic_error error defect crash error_handling concurrency"
    " race_condition reliability regression functional",
    "security": "vulnerability vuln sec injection privacy",
    "perf": "performance efficiency speed",
    "convention": "conventions style naming formatting lint consistency best_practice",
    "maintainability": "readability design complexity refactor quality code_quality duplication"
    " documentation docs test tests testing",
}
_LINE = re.compile(r"\s*L?([0-9]{1,9})(?:\.0)?(?:\s*-\s*L?[0-9]+)?\s*")


def severity_of(word: str) -> Severity | None:
    return meaning_of(word, _SEVERITIES)


def category_of(word: str) -> Category | None:
    return meaning_of(word, _CATEGORIES)


def meaning_of(word: str, synonyms: Mapping[Word, str]) -> Word | None:
    spelt = spelling(word)
    return next((key for key, alike in synonyms.items() if spelt in (key, *alike.split())), None)


def _label(meaning: Callable[[str], str | None], item: Json, key: str) -> str:
    if not (word := meaning(required_text(item, key))):
        raise MalformedReplyError("a finding has an unknown severity or category")
    return word


def _line(item: Json, key: str) -> int:
    if not (line := _LINE.fullmatch(str(item.get(key)))):
        raise MalformedReplyError('a finding\'s "line" is not a line number')
    return int(line[1])


class FindingReply(Frozen):
    path: str
    line: Annotated[int, Read(_line)]
    quote: str | None
    title: Stripped
    rationale: MaybeEmpty
    severity: Annotated[Severity, Read(partial(_label, severity_of))]
    category: Annotated[Category, Read(partial(_label, category_of))]
    fix: str | None

    @property
    def draft(self) -> Draft:
        return Draft(**{key: getattr(self, key) for key in Draft.model_fields})
