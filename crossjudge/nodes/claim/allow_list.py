"""Which commands may run without asking. A model writes the command, and the user the list."""

import re
import shlex
from collections.abc import Sequence
from contextlib import suppress
from fnmatch import fnmatchcase
from urllib.parse import unquote

from crossjudge.state.errors import UsageError

Entry = str | Sequence[str]

_FURTHER = "**"
_WILDCARD = re.compile(r"(?<!\[)\*|\*(?!\])")
# An argument, or an option's value, that names a host. Programs take the last two for URLs too.
_URL = re.compile(
    r"(?P<lead>(?:-[^=]*=)?(?:[\w+.:*-]+://"
    r"|(?=(?:localhost|\d+(?:\.\d+){3}|\[[\d:a-f]+\])(?:[:/*]|$))|(?=[\w.-]+:\d+(?:[/*]|$))))"
    r"(?P<authority>[^/?#]*)(?P<rest>.*)",
    re.DOTALL,
)


def is_allowed(argv: Sequence[str], allow: Sequence[Entry]) -> bool:
    """An entry that `check_allow` would refuse allows nothing."""
    for entry in () if isinstance(allow, str) else allow:
        with suppress(UsageError):
            if _matches(argv, _patterns(entry)):
                return True
    return False


def check_allow(allow: Sequence[Entry]) -> None:
    if isinstance(allow, str):
        raise UsageError("allow is not a list.", 'Write allow = ["git status"].')
    for entry in allow:
        _patterns(entry)


def _patterns(entry: Entry) -> list[str]:
    def refused(why: str, cure: str) -> UsageError:
        return UsageError(f"The allow entry {entry!r} {why}.", cure)

    try:
        patterns = shlex.split(entry) if isinstance(entry, str) else list(entry)
    except (ValueError, TypeError) as error:
        raise refused(f"cannot be read ({error})", "Write it as a list of arguments.") from None
    if not patterns or not patterns[0] or not all(isinstance(each, str) for each in patterns):
        raise refused("is not a command", "Write a program and its arguments, as strings.")
    if "*" in patterns[0]:
        raise refused("has a wildcard for its program", "Name the program exactly.")
    if _FURTHER in patterns[:-1]:
        raise refused("has ** before its end", "Write * for one argument.")
    for pattern in patterns[1:]:
        if pattern.startswith("-") and _WILDCARD.search(pattern.partition("=")[0]):
            raise refused("has a wildcard for an option", "Name each option, as in --format=*.")
        url = _URL.fullmatch(pattern)
        if url and _leaves_host_open(url):
            raise refused("has a wildcard for a host", "Write an entry for each host.")
    return patterns


def _matches(argv: Sequence[str], patterns: list[str]) -> bool:
    if patterns[-1] == _FURTHER:
        patterns = patterns[:-1] + ["*"] * (len(argv) - len(patterns) + 1)
    return (
        len(argv) == len(patterns)
        and argv[0] == patterns[0]
        and all(map(_argument_matches, argv[1:], patterns[1:]))
    )


def _argument_matches(argument: str, pattern: str) -> bool:
    if not _WILDCARD.search(pattern):
        return argument == pattern.replace("[*]", "*")
    if argument.startswith("-") and not pattern.startswith("-"):
        return False
    if _steps_up(argument) > _steps_up(pattern):
        return False
    if (url := _URL.fullmatch(pattern)) and not _keeps_host(argument, url):
        return False
    # Only the star is special: `?` and `[` are common in URLs and queries.
    glob = "[*]".join(re.sub(r"[?[]", r"[\g<0>]", piece) for piece in pattern.split("[*]"))
    return fnmatchcase(argument, glob)


def _steps_up(path: str) -> int:
    return re.split(r"[/\\=]", unquote(path)).count("..")


def _fixed_part(url: re.Match[str]) -> str:
    """The authority without a final star, which stands for a port or for what follows."""
    return url["authority"].removesuffix("*")


def _leaves_host_open(url: re.Match[str]) -> bool:
    fixed = _fixed_part(url)
    if "*" in url["lead"] + fixed:
        return True
    if fixed == url["authority"] or fixed.endswith(":"):
        return False
    return not fixed or fixed.endswith((".", "-", "@")) or bool(url["rest"])


def _keeps_host(argument: str, url: re.Match[str]) -> bool:
    port = "[0-9]+" if url["authority"].endswith(":*") else ""
    origin = re.escape(url["lead"] + _fixed_part(url)) + port
    # Where the entry goes on to a path, its star stands for the port alone.
    path = url["rest"].partition("*")[0].removesuffix("[")
    follows = re.escape(path) or r"(?:[/?#]|\Z)"
    return re.match(origin + follows, argument) is not None
