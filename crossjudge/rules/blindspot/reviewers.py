"""Sorting reviewers, finding one by name, and suggesting one for a target."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from crossjudge.rules.blindspot.targets import KINDS
from crossjudge.rules.text import listed
from crossjudge.state.blindspot import Reviewer, ReviewerCategory, TargetKind

DEFAULT_FOCUS = "quality, security, correctness and completeness"

_AUDITS = re.compile(
    r"review|audit|critic|critiq|inspect|assess|check|examin|scrutin|lint|adversar|red.team"
    r"|\b(?:finds?|looks? for|vets?)\b"
)
_SUBJECTS: dict[ReviewerCategory, re.Pattern[str]] = {
    "skill-tool": re.compile(r"(?<!this )skill|mcp|\bplugin|\bprompt|agent (?:def|instr)"),
    "code": re.compile(r"code|project|\b(?:full|critical|repo|diff|pr\b|pull request|bug|secur)"),
}


class Suggestion(NamedTuple):
    reviewer: Reviewer
    reason: str


def category_of(name: str, description: str) -> ReviewerCategory:
    """By the name, then the description. A skill for making things is no kind of reviewer."""
    plugin, _, own = name.lower().rpartition(":")
    if description and not _AUDITS.search(f"{name} {description}".lower()):
        return "unknown"
    for words in (own, description.lower(), plugin):
        for category, subject in _SUBJECTS.items():
            if subject.search(words):
                return category
    return "unknown"


def named(name: str, reviewers: Sequence[Reviewer]) -> list[Reviewer]:
    """Several, if the name is ambiguous. A built-in one gives way to the user's."""
    if whole := [each for each in reviewers if each.name == name]:
        return whole
    short = [each for each in reviewers if ":" in each.name and each.name.split(":", 1)[1] == name]
    return [each for each in short if each.source != "built-in"] or short


def suggest(kind: TargetKind, reviewers: Sequence[Reviewer]) -> Suggestion | None:
    row = KINDS[kind]
    other: ReviewerCategory = "code" if row.category == "skill-tool" else "skill-tool"
    about = f"The target {row.description}"
    if best := _best(reviewers, row.category, row.words):
        if word := next((word for word in row.words if word in best.name.lower()), None):
            return Suggestion(best, f"{about}, and this is the shortest name with '{word}' in it.")
        wanted = listed([f"'{word}'" for word in row.words])
        reason = f"{about}. No name has {wanted} in it, so this is the first for {row.category}."
        return Suggestion(best, reason)
    if best := _best(reviewers, other, KINDS["code" if other == "code" else "skill"].words):
        reason = f"{about}. There is no {row.category} reviewer, so this is the best for {other}."
        return Suggestion(best, reason)
    return None


def _best(
    reviewers: Sequence[Reviewer], category: ReviewerCategory, words: Sequence[str]
) -> Reviewer | None:
    def rank(each: Reviewer) -> tuple[bool, int, str]:
        return not any(word in each.name.lower() for word in words), len(each.name), each.name

    return min((each for each in reviewers if each.category == category), key=rank, default=None)
