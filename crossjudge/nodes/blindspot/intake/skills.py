"""SKILL.md files: finding them on disk, and reading what they hold, name and start."""

import json
import os
import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import yaml

from crossjudge.providers.files import read_bytes
from crossjudge.state.errors import UsageError
from crossjudge.text.encoding import decode
from crossjudge.text.nesting import DEEPEST_SETTING, check_nesting
from crossjudge.text.secrets import is_secret_path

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

LARGEST_SKILL = 1_000_000
_DEEPEST = 7
_MOST_FOLDERS = 20_000
_MOST_COMPANIONS = 50
_PASSED_OVER = ("node_modules", "__pycache__", ".git")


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


def claude_home() -> Path:
    return Path.home() / ".claude"


def real(path: Path) -> Path:
    """Unlike `resolve`, it never raises for a loop of links."""
    return Path(os.path.realpath(path))


def text_at(path: Path, what: str) -> str | None:
    """None if no regular file is there. A pipe would never end."""
    with suppress(OSError, ValueError):
        if path.is_file():
            return decode(read_bytes(path, what, LARGEST_SKILL)).document(path)
    return None


def existing(reference: str, folders: Iterable[Path]) -> Path | None:
    """What a path in a skill names, from the first folder in which it names anything."""
    name = os.path.expanduser(reference)  # noqa: PTH111 (Path raises for ~nobody)
    found = (folder / name for folder in folders)
    return next((real(path) for path in found if os.path.exists(path)), None)  # noqa: PTH110


def companions(skill: Path, text: str) -> dict[Path, str]:
    """The texts in a skill's own folder that it refers to, directly or through one another."""
    found: dict[Path, str] = {}
    waiting = [(skill, text)]
    for file, naming in waiting:
        for reference in references(naming):
            path = existing(reference, (skill.parent, file.parent))
            if not path or path == skill or path in found or len(found) >= _MOST_COMPANIONS:
                continue
            if path.is_relative_to(skill.parent) and not is_secret_path(path.as_posix()):
                with suppress(UsageError):
                    if (read := text_at(path, "file")) and "\0" not in read:
                        found[path] = read
                        waiting.append((path, read))
    return found


def skills_under(root: Path, may_open: Callable[[Path], bool] = lambda _: True) -> Iterator[Path]:
    """Nearest first. Links are followed, since that is how people install a skill."""
    waiting = [(root, 0)]
    seen: set[Path] = set()
    for folder, depth in waiting:
        if not may_open(folder) or not may_open(folder / "SKILL.md"):
            continue
        if os.path.lexists(folder / "SKILL.md") or _dangles(folder):
            yield folder / "SKILL.md"
        elif (place := real(folder)) not in seen and depth < _DEEPEST and len(seen) < _MOST_FOLDERS:
            seen.add(place)
            waiting += [(child, depth + 1) for child in _folders_in(folder)]


def plugin_skills(project: Path) -> Iterator[tuple[str, Path]]:
    """Each with the name of its plugin."""
    home = claude_home() / "plugins"
    installed = _json_at(home / "installed_plugins.json").get("plugins")
    if not isinstance(installed, dict):
        # Nothing says which are installed, so all count, and the latest version of each first.
        files = sorted(skills_under(home), key=_by_version, reverse=True)
        yield from ((_plugin_of(file, home), file) for file in files)
        return
    for key, entries in sorted(installed.items()):
        plugin, _, market = key.partition("@")
        clone = home / "marketplaces" / market / "plugins" / plugin
        for entry in entries if isinstance(entries, list) else [entries]:
            if place := _installed_at(entry, project):
                # Some versions of Claude Code leave the cache empty, and read the marketplace.
                files = list(skills_under(home / place)) or list(skills_under(clone))
                yield from ((plugin, file) for file in files)


def _installed_at(entry: Any, project: Path) -> str | None:
    if not isinstance(entry, dict) or not isinstance(place := entry.get("installPath"), str):
        return None
    only_for = str(entry.get("projectPath") or project)
    if "\0" in place + only_for or not real(project).is_relative_to(real(Path(only_for))):
        return None
    return str(claude_home().parent / place[2:]) if place.startswith("~/") else place


def _plugin_of(file: Path, home: Path) -> str:
    folders = file.relative_to(home).parts[:-1]
    for count in range(len(folders), 0, -1):
        manifest = _json_at(home.joinpath(*folders[:count], ".claude-plugin", "plugin.json"))
        if isinstance(name := manifest.get("name"), str) and name:
            return name
    above = folders[: folders.index("skills")] if "skills" in folders else folders
    unversioned = [name for name in above if not re.fullmatch(r"v?\d.*|[0-9a-f]{7,}|unknown", name)]
    return unversioned[-1] if unversioned else "plugin"


def _by_version(file: Path) -> tuple[bool, str]:
    padded = re.sub(r"\d+", lambda digits: digits[0].zfill(12), str(file))
    return "marketplaces" not in file.parts, padded


def _json_at(path: Path) -> dict[str, Any]:
    with suppress(UsageError, ValueError, RecursionError):
        if isinstance(value := json.loads(text_at(path, "manifest") or "{}"), dict):
            return value
    return {}


def _folders_in(folder: Path) -> list[Path]:
    with suppress(OSError):
        children = sorted(each for each in folder.iterdir() if each.name not in _PASSED_OVER)
        return [each for each in children if _dangles(each) or each.is_dir()]
    return []


def _dangles(path: Path) -> bool:
    return os.path.lexists(path) and not os.access(path, os.F_OK)


def _plain(text: str) -> str:
    if not text.isascii():
        letters = unicodedata.normalize("NFKD", text)
        text = "".join(c for c in letters if unicodedata.category(c) not in ("Cf", "Mn"))
        text = re.sub("[\u2010-\u2015]", "-", text)
    return text.casefold().translate(_LOOKALIKES)
