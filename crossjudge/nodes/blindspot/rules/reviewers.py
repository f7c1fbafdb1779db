"""Sorting reviewers, suggesting one for a target, and refusing blindspot itself."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from crossjudge.nodes.blindspot.rules.targets import KINDS
from crossjudge.state.blindspot import Reviewer, ReviewerCategory, TargetKind
from crossjudge.text.wording import listed

DEFAULT_FOCUS = "quality, security, correctness and completeness"

_AUDITS = re.compile(
    r"review|audit|critic|critiq|inspect|assess|check|examin|scrutin|lint|adversar|red.team"
    r"|\b(?:finds?|looks? for|vets?)\b"
)
_SUBJECTS: dict[ReviewerCategory, re.Pattern[str]] = {
    "skill-tool": re.compile(r"(?<!this )skill|mcp|\bplugin|\bprompt|agent (?:def|instr)"),
    "code": re.compile(r"code|project|\b(?:full|critical|repo|diff|pr\b|pull request|bug|secur)"),
}

_JOINED = r"blind[_-]?spot(?![a-z])"
_SPACED = r"blind[\s_-]{0,3}spot(?![a-z])"
_QUOTES = r"[`\"'*\[]{0,3}"
_PLUGIN = r"(?:[\w-]{1,64}:)?"
_VERB = r"\b(?:run|invok|call|us|launch|execut|start|trigger|load|delegat)(?:n?ing|e|es|s)?"
# "Look for blind spots" is a reviewer's daily work, so the word alone proves nothing.
_INVOCATIONS = re.compile(
    "|".join(
        (
            rf"(?:crossjudge|run\.py)[\s\\\"'`,._:]{{1,40}}a?{_SPACED}",
            rf"crossjudge import [\w ,]{{0,200}}{_JOINED}",
            rf"[/$@`]{_PLUGIN}{_JOINED}",
            rf"{_VERB}\s+(?:to\s+)?(?:the\s+)?{_QUOTES}{_PLUGIN}{_JOINED}",
            rf"{_SPACED}(?:-\w+)?{_QUOTES}\s+(?:skill|command|protocol|tool|reviewer)\b",
            rf"skill{_QUOTES}[\s(:=]{{1,5}}{_QUOTES}{_PLUGIN}{_JOINED}",
        )
    )
)
# Cyrillic and Greek letters, and digits, that pass for those of the word.
_LOOKALIKES = str.maketrans("\u0456\u03b9\u0455\u0440\u03c1\u043e\u03bf\u05010", "iisppoodo")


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


def is_blindspot(names: Iterable[str]) -> bool:
    return any("blindspot" in re.sub(r"[\W_]+", "", _plain(name)) for name in names)


def invocation(text: str) -> str | None:
    """The words by which the text starts blindspot."""
    plain = _plain(text)
    found = _INVOCATIONS.search(plain) if "spot" in plain else None
    return " ".join(found[0].split()) if found else None


def invokes(text: str, name: str) -> bool:
    """Whether the text starts the skill of that name."""
    word = re.escape(_plain(name.rpartition(":")[2])) + r"(?![\w-])"
    ways = (
        rf"(?<![\w/])/{_PLUGIN}{word}",
        rf"/{word}/skill\.md",
        rf"skill\({_QUOTES}{_PLUGIN}{word}",
        rf"(?<![\w-]){word}{_QUOTES}\s+skill\b",
    )
    return bool(re.search("|".join(ways), _plain(text)))


def _plain(text: str) -> str:
    if not text.isascii():
        letters = unicodedata.normalize("NFKD", text)
        text = "".join(c for c in letters if unicodedata.category(c) not in ("Cf", "Mn"))
        text = re.sub("[\u2010-\u2015]", "-", text)
    return text.casefold().translate(_LOOKALIKES)
