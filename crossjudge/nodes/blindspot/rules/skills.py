"""Reading a SKILL.md: its front matter, and the files that it names."""

import re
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
