"""Limits on nesting. Each raises RecursionError, as a parser that runs out of stack does."""

import re
from collections.abc import Callable
from typing import Any

# For the config, waivers, scripts and front matter.
DEEPEST_SETTING = 32

_TOML_STRING_OR_COMMENT = (
    r'(?s)"""(?:[^"\\]|\\.|"(?!""))*+"{0,5}|"(?:[^"\\\n]|\\.)*+"?'
    r"|'''(?:[^']|'(?!''))*+'{0,5}|'[^'\n]*'?|#[^\n]*"
)


def check_nesting(value: Any, most: int) -> None:
    """`most` lists and dictionaries may lie one inside another."""
    # By identity, since YAML's aliases can repeat one list beyond counting.
    level = {id(value): value}
    for _ in range(most):
        level = {
            id(inner): inner
            for outer in level.values()
            if isinstance(outer, dict | list)
            for inner in (outer.values() if isinstance(outer, dict) else outer)
            if isinstance(inner, dict | list)
        }
        if not level:
            return
    raise RecursionError


def load_toml(text: str, most: int, parse_float: Callable[[str], Any] = float) -> dict[str, Any]:
    import tomllib

    # tomllib takes time and memory that grow with the square of a dotted key's length.
    bare = re.sub(_TOML_STRING_OR_COMMENT, "_", text)
    if re.search(rf"(?:\.[ \t]*+[\w-]++[ \t]*+){{{most}}}", bare):
        raise RecursionError
    table = tomllib.loads(text, parse_float=parse_float)
    check_nesting(table, most)
    return table
