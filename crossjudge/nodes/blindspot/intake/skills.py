"""Finding SKILL.md files on disk: in folders of skills, and in installed plugins."""

import json
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from crossjudge.nodes.blindspot.rules.skills import references
from crossjudge.providers.files import read_bytes
from crossjudge.state.errors import UsageError
from crossjudge.text.encoding import decode
from crossjudge.text.secrets import is_secret_path

LARGEST_SKILL = 1_000_000
_DEEPEST = 7
_MOST_FOLDERS = 20_000
_MOST_COMPANIONS = 50
_PASSED_OVER = ("node_modules", "__pycache__", ".git")


class PluginSkill(NamedTuple):
    plugin: str
    file: Path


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


def skills_under(root: Path) -> Iterator[Path]:
    """Nearest first. Links are followed, since that is how people install a skill."""
    waiting = [(root, 0)]
    seen: set[Path] = set()
    for folder, depth in waiting:
        if os.path.lexists(folder / "SKILL.md") or _dangles(folder):
            yield folder / "SKILL.md"
        elif (place := real(folder)) not in seen and depth < _DEEPEST and len(seen) < _MOST_FOLDERS:
            seen.add(place)
            waiting += [(child, depth + 1) for child in _folders_in(folder)]


def plugin_skills(project: Path) -> Iterator[PluginSkill]:
    home = claude_home() / "plugins"
    installed = _json_at(home / "installed_plugins.json").get("plugins")
    if not isinstance(installed, dict):
        # Nothing says which are installed, so all count, and the latest version of each first.
        files = sorted(skills_under(home), key=_by_version, reverse=True)
        yield from (PluginSkill(_plugin_of(file, home), file) for file in files)
        return
    for key, entries in sorted(installed.items()):
        plugin, _, market = key.partition("@")
        clone = home / "marketplaces" / market / "plugins" / plugin
        for entry in entries if isinstance(entries, list) else [entries]:
            if place := _installed_at(entry, project):
                # Some versions of Claude Code leave the cache empty, and read the marketplace.
                files = list(skills_under(home / place)) or list(skills_under(clone))
                yield from (PluginSkill(plugin, file) for file in files)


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
