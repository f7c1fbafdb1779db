"""What an analyzer's command says: which files it is given, and which ones are its own."""

import posixpath
import re
from collections.abc import Sequence
from fnmatch import fnmatchcase
from typing import NamedTuple

# What stands in a recorded output for the folder in which an analyzer ran.
SCRATCH_ROOT = "/reviewed"

_FILES = re.compile(r"\{files(?::([^{}]+))?\}")
# TOML is all here, since one such file may extend another of any name.
_SETTINGS_FILE = re.compile(
    r"\..*|.*\.(?:toml|cfg|ini|ruleset|globalconfig)|pylintrc|shellcheckrc|package\.json"
    r"|(?:eslint|stylelint|prettier|oxlint|babel)\.config\..*|[jt]sconfig.*\.json"
    r"|(?:biome|deno|pyrightconfig|eslint-suppressions)\.jsonc?|staticcheck\.conf|phpstan.*\.neon.*"
    r"|(?:semgrep|sgconfig|bandit|trivy|actionlint|zizmor|detekt|hadolint|codeql-config)\.ya?ml"
    r"|(?:checkstyle|pmd|phpcs|psalm)[^.]*\.xml(?:\.dist)?|analysis_options\.yaml"
)
_TOOL_FOLDER = re.compile(
    r"\.(?:semgrep.*|codeql|config|cargo|venv|yarn|bundle|cache|\w+_cache)|node_modules|__pycache__"
)
_SETTINGS_OPTION = re.compile(
    r"-[cf]|--?(?:[a-z]+-)*(?:conf|config|configfile|configuration|rcfile|rules?|rulesdir|rulesets?"
    r"|settings|baseline|ignore|ignorefile|plugins?|policy)(?:-(?:file|path|dir))?"
)
_INTERPRETER = re.compile(r"(?:python|pypy|node|ruby|perl|php|pwsh|(?:ba|da|z)?sh)[\d.]*(?:\.exe)?")
_WORD = re.compile(r"[^\s=,;|&'\"]+")


class Named(NamedTuple):
    """A path that stands in a command."""

    path: str
    # Whether it is plainly the program or its settings, and not something to analyze.
    is_own: bool


def takes_files(command: Sequence[str]) -> bool:
    return any(map(_FILES.fullmatch, command))


def misplaced_files(command: Sequence[str]) -> str | None:
    """An argument that holds `{files` and would not be expanded."""
    unexpanded = (word for word in command[1:] if not _FILES.fullmatch(word))
    return next((word for word in (*command[:1], *unexpanded) if "{files" in word), None)


def files_for(command: Sequence[str], paths: Sequence[str]) -> list[str]:
    return list(dict.fromkeys(path for word in command for path in _matching(word, paths)))


def expanded(command: Sequence[str], paths: Sequence[str]) -> list[str]:
    """With "./" before it, no name reads as an option or as an @file of arguments."""
    argv = []
    for word in command:
        argv += [f"./{p}" for p in _matching(word, paths)] if _FILES.fullmatch(word) else [word]
    return argv


def named_paths(command: Sequence[str]) -> list[Named]:
    named = []
    script_is_next = False
    previous = ""
    for index, argument in enumerate(command):
        is_option = argument.startswith("-")
        option = argument.partition("=")[0] if is_option else previous
        is_setting = bool(_SETTINGS_OPTION.fullmatch(option))
        is_program = index == 0 or (script_is_next and not is_option)
        value = argument.partition("=")[2] or argument[2:] if is_option else argument
        words = [] if _FILES.fullmatch(argument) else [value, *_WORD.findall(value)]
        for word in dict.fromkeys(words):
            path = posixpath.normpath(word.removeprefix("@").replace("\\", "/"))
            # A bare program name is looked for on PATH, and a folder may share it.
            if path != "." and (index or "/" in argument):
                is_own = word == value and (is_setting or (is_program and previous != "-m"))
                named.append(Named(path, is_own))
        is_interpreter = bool(_INTERPRETER.fullmatch(posixpath.basename(argument)))
        script_is_next = is_interpreter or (script_is_next and is_option)
        previous = argument if "=" not in argument else ""
    return named


def is_analyzers_own(path: str, named: Sequence[Named]) -> bool:
    """Whether changing this file could configure or replace the analyzer."""
    # Some file systems ignore letter case, and a change can count on that.
    *folders, name = (path := path.lower()).split("/")
    if _SETTINGS_FILE.fullmatch(name) or any(map(_TOOL_FOLDER.fullmatch, (*folders, name))):
        return True
    return any(
        # A link may take the place of a folder on the way to the file.
        f"{each.path.lower()}/".startswith(f"{path}/")
        or (each.is_own and path.startswith(f"{each.path.lower()}/"))
        for each in named
    )


def is_named_in_doubt(path: str, command: Sequence[str]) -> bool:
    """Whether the command may name this file to have it analyzed, as in `ruff check app.py`."""
    roles = [each.is_own for each in named_paths(command) if each.path == path]
    return bool(roles) and not any(roles) and not takes_files(command)


def _matching(word: str, paths: Sequence[str]) -> list[str]:
    if not (match := _FILES.fullmatch(word)):
        return []
    patterns = [pattern.strip() for pattern in (match[1] or "*").split(",")]
    return [
        path
        for path in paths
        if any(fnmatchcase(path if "/" in p else posixpath.basename(path), p) for p in patterns)
    ]
