"""Reading a SKILL.md: its front matter, the files that it names and the skills that it starts."""

import re
import unicodedata
from collections.abc import Iterable
from typing import NamedTuple

import yaml

from crossjudge.text.nesting import DEEPEST_SETTING, check_nesting

_FRONT_MATTER = re.compile(r"\s*---[ \t]*\n(.*?)^(?:---|\.\.\.)[ \t]*$", re.DOTALL | re.MULTILINE)
_LONGEST_FRONT_MATTER = 20_000
_LONGEST_NAME, _LONGEST_DESCRIPTION = 100, 1_024
_LINKED = re.compile(r"\]\(<?([^()<>#\n]{1,300})")
_OWN_FOLDER = re.compile(r"\$\{?CLAUDE_SKILL_DIR\}?|\{baseDir\}")
_PATH = re.compile(r"[\w~./-]+")
_MOST_REFERENCES = 500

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


class BrokenSkillError(ValueError):
    """The file cannot serve as a reviewer."""


class Skill(NamedTuple):
    # Empty if the front matter gives none.
    name: str
    description: str
    body: str


def front_matter(text: str) -> tuple[dict[str, object], str]:
    """The fields, and the text after them. A file may have none."""
    if not re.match(r"\s*---[ \t]*(\n|$)", text):
        return {}, text
    if not (found := _FRONT_MATTER.match(text)):
        raise BrokenSkillError("its front matter has no closing ---")
    if len(found[1]) > _LONGEST_FRONT_MATTER:
        raise BrokenSkillError(f"its front matter is over {_LONGEST_FRONT_MATTER:,} characters")
    try:
        # This loader makes only strings, lists and dictionaries, and runs no tag.
        fields = yaml.load(found[1], yaml.BaseLoader) or {}
        check_nesting(fields, DEEPEST_SETTING)
    except RecursionError:
        raise BrokenSkillError(f"its front matter is nested over {DEEPEST_SETTING} deep") from None
    except (yaml.YAMLError, ValueError, OverflowError) as error:
        problem = getattr(error, "problem", None) or "it cannot be parsed"
        raise BrokenSkillError(f"its front matter is not YAML ({problem})") from None
    if not isinstance(fields, dict):
        raise BrokenSkillError("its front matter is not a set of fields")
    return fields, text[found.end() :]


def read_skill(text: str) -> Skill:
    if "\0" in text:
        raise BrokenSkillError("it is not text")
    fields, body = front_matter(text)
    name, description = fields.get("name", ""), fields.get("description", "")
    if not isinstance(name, str) or not isinstance(description, str):
        raise BrokenSkillError("its front matter has a name or description that is not text")
    if len(name := name.strip()) > _LONGEST_NAME or not name.isprintable():
        raise BrokenSkillError(f"its name is not one line of up to {_LONGEST_NAME} characters")
    if not body.strip():
        raise BrokenSkillError("it holds no instructions")
    return Skill(name, " ".join(description.split())[:_LONGEST_DESCRIPTION], body.strip() + "\n")


def references(body: str) -> list[str]:
    """Whatever could be a file's path. Most are not, and only the disk can tell."""
    body = re.sub(r"\$\{?HOME\}?(?=/)", "~", _OWN_FOLDER.sub(".", body))
    words = (word.rstrip(".") for word in (*_LINKED.findall(body), *_PATH.findall(body)))
    paths = (word for word in words if len(word) <= 300 and re.search(r"[./]\w", word))
    return list(dict.fromkeys(paths))[:_MOST_REFERENCES]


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
