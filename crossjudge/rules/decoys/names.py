"""Where a name is set and read, by indentation alone. When in doubt, these find nothing."""

import re
from collections.abc import Iterator
from keyword import kwlist

from crossjudge.rules.decoys.lines import Line, Spot

NAME = r"(?<![\w.$@:])[A-Za-z_]\w*"
_MORE_KEYWORDS = """self this new catch switch function func fn typeof sizeof void nil null true
    false undefined const let var mut Some Ok Err super"""
KEYWORDS = {*kwlist, *_MORE_KEYWORDS.split()}

_ASSIGNMENT = re.compile(
    r"\s*(?P<declared>(?:(?:const|let|var|val|mut|final|auto|local|int|long|bool|boolean|double"
    r"|[A-Z]\w*(?:<[^=]*>|\[])?) )*)(?P<name>[A-Za-z]\w+)(?:: [^=]+)? (?P<sign>:?=) \S"
)
_FUNCTION = re.compile(r"\b(?:def|function|func|fn|fun)\b(?: \([^()]*\))? ?(\w*) ?\(([^()]*)\)")
_SCOPE = re.compile(r"\b(?:def|function|func|fn|fun|class|lambda|impl|struct|enum)\b|=>|->|\|\w")
_BINDING = re.compile(r"\b(?:for|as|del|import|global|nonlocal|catch|case|let|const|var)\b|:=")


def assigned(line: Line) -> str | None:
    """The name that a plain statement sets. With a final comma it is an argument or a field."""
    found = None if line.code.endswith(",") else _ASSIGNMENT.match(line.code)
    return found["name"] if found and found["name"] not in KEYWORDS else None


def reads(line: Line) -> list[str]:
    """Names whose values the line surely takes."""
    found = _ASSIGNMENT.match(line.code)
    code = line.code[found.end() - 1 :] if found else line.code
    if _SCOPE.search(line.code) or _BINDING.search(code):
        return []
    # What stands before a lone "=" may be a target.
    code = re.split(r" = ", code)[-1]
    names = re.findall(rf"{NAME}\b(?!=[^=]|\s*:(?:\s|$)|!\(|§)", code)
    return [name for name in names if name not in KEYWORDS and len(name) > 1]


def while_unchanged(spot: Spot, name: str) -> Iterator[Line]:
    """The lines below that read the value which the spot gives to `name`."""
    for line in spot.below:
        if line.text and (line.indent < spot.line.indent or _SCOPE.search(line.code)):
            return
        if mentions(line, name) and not line.is_prose:
            if name not in reads(line):
                return
            # A value that only feeds itself is still unused.
            if not re.match(rf"\s*{name} ?(?:\S*= |\+\+|--)", line.code):
                yield line


def enclosing(spot: Spot) -> Iterator[Line]:
    """The lines above that every path to the spot goes through, up to its function's first."""
    depth = spot.line.indent
    for line in spot.above:
        if line.code.lstrip().startswith("del "):
            return
        if line.text and line.indent <= depth:
            is_outer, depth = line.indent < depth, line.indent
            opens_scope = _SCOPE.search(line.code) or (is_outer and not _is_control(line))
            if is_outer or not opens_scope:
                yield line
            if opens_scope:
                return


def declares(spot: Spot, line: Line) -> list[str]:
    """`line` is one of those that enclose the spot."""
    if found := _FUNCTION.search(line.code):
        plain = not re.search(r"[\[<{]", found[2])
        return re.findall(r"(?:^|,)\s*(\w+)", found[2]) if plain else []
    if not ((name := assigned(line)) and (found := _ASSIGNMENT.match(line.code))):
        return []
    by_assigning = spot.file.path.endswith((".py", ".rb"))
    return [name] if by_assigning or found["declared"] or found["sign"] == ":=" else []


def is_definition(line: Line) -> bool:
    return bool(_SCOPE.search(line.code))


def mentions(line: Line, name: str) -> bool:
    return bool(re.search(rf"\b{re.escape(name)}\b", line.text))


def _is_control(line: Line) -> bool:
    words = "if|else|elif|for|while|try|except|finally|catch|with|switch|match|case|do|loop"
    return bool(re.match(rf"\s*(?:}} )?(?:{words})\b", line.code))
