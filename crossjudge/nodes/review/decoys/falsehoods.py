"""What can be said of a line that is surely untrue.

Each kind finds the text that contradicts it, or gives nothing. Each is a statement about the text
and not about behaviour, so it is false whatever else is wrong with the code.
"""

import re
from collections.abc import Callable, Iterator
from itertools import takewhile
from typing import NamedTuple

from crossjudge.nodes.review.decoys import lines
from crossjudge.nodes.review.decoys.lines import KEYWORDS, NAME, Line, Spot

_CALLEE = rf"{NAME}(?:\.\w+)*"
_CALL = re.compile(rf"({_CALLEE})\(([^()\[\]{{}}]*)\)")
_MISREAD = {"<": "<=", "<=": "<", ">": ">=", ">=": ">", "==": "!=", "!=": "==", "===": "!=="}
_MISREAD |= {"!==": "===", "+": "-", "-": "+", "/": "*", "-=": "+="}
_OPERATION = re.compile(
    rf"(?<![\w.)\]])(\w[\w.]*) ({'|'.join(map(re.escape, _MISREAD))}) (\w[\w.]*+)(?![(\[:])"
)
_NUMBER = re.compile(r"(?:[=<>:,] |[(=])([1-9]\d{1,5})(?![\w.:/-]|,\d)")
_TEST = re.compile(
    r"\s*if \(?(?P<name>\w+) (?P<sign>is|is not|[!=]==?) (?P<nothing>None|null|nil)\)?(?::| \{)"
)
_NEAR = 4


class Falsehood(NamedTuple):
    # What the wording is filled with.
    words: dict[str, str]
    truth: str


def _unused(spot: Spot) -> Falsehood | None:
    name = lines.assigned(spot.line)
    if name and (line := next(lines.while_unchanged(spot, name), None)):
        return Falsehood({"name": name}, f"Line {line.number} reads {name}.")
    return None


def _undefined(spot: Spot) -> Falsehood | None:
    used = lines.reads(spot.line)
    for line in lines.enclosing(spot):
        if name := next((name for name in used if name in lines.declares(spot, line)), None):
            return Falsehood({"name": name}, f"Line {line.number} defines {name}.")
    return None


def _unchecked(spot: Spot) -> Falsehood | None:
    found = re.match(rf"\s*(?:\w+, )*(err) :?= ({_CALLEE})\(", spot.line.code)
    is_tested = spot.below and re.match(r"\s*if err != nil\b", spot.below[0].code)
    if found and is_tested and ")." not in spot.line.code:
        return Falsehood({"name": found[2]}, f"Line {spot.below[0].number} tests err.")
    return None


def _unguarded(spot: Spot) -> Falsehood | None:
    used = [n for n in lines.reads(spot.line) if re.search(rf"\b{n}(?:\.\w|\[)", spot.line.code)]
    for line in lines.enclosing(spot):
        test = _TEST.fullmatch(line.code)
        if test and test["name"] in used and _protects(line, test, spot):
            words = {"name": test["name"], "nothing": test["nothing"]}
            return Falsehood(words, f"Line {line.number} tests {test['name']}.")
    return None


def _protects(line: Line, test: re.Match[str], spot: Spot) -> bool:
    """On the wrong side of the test, the alarm would be just."""
    after = [*(e for e in spot.above[::-1] if e.text and e.number > line.number), spot.line]
    if any(re.search(rf"\b{test['name']}\b.*[ :]= ", each.text) for each in after[:-1]):
        return False
    is_inside = all(each.indent > line.indent for each in after)
    if test["sign"] in ("is not", "!=", "!=="):
        return is_inside
    return not is_inside and bool(re.match(r"\s+(?:return|raise|throw|continue)\b", after[0].code))


def _unreleased(spot: Spot) -> Falsehood | None:
    found = re.match(r"\s*(\w+), err :?= ", spot.line.code)
    name = found[1] if found else lines.assigned(spot.line)
    for line in lines.while_unchanged(spot, name) if name else ():
        if name and re.search(rf"\b{name}\.[Cc]lose\(\)", line.code):
            return Falsehood({"name": name}, f"Line {line.number} closes {name}.")
    return None


def _not_awaited(spot: Spot) -> Falsehood | None:
    found = re.search(rf"\bawait ({_CALLEE})\(", spot.line.code)
    if not found or spot.line.code.count("(") != spot.line.code.count("await "):
        return None
    return Falsehood({"name": found[1]}, f"The line awaits {found[1]}.")


def _discarded(spot: Spot) -> Falsehood | None:
    taken = re.match(rf"\s*return (?:await )?({_CALLEE})\(", spot.line.code)
    if not taken or taken[1] in KEYWORDS:
        return None
    return Falsehood({"name": taken[1]}, "The line begins with return.")


def _argument_missing(spot: Spot) -> Falsehood | None:
    if not (call := _call(spot.line)):
        return None
    name, (*others, last) = call
    wrong = f"{name}({', '.join(others)})"
    if wrong in spot.line.text or last in others:
        return None
    return Falsehood({"name": name, "last": last, "wrong": wrong}, f"The call passes {last}.")


def _arguments_swapped(spot: Spot) -> Falsehood | None:
    if not (call := _call(spot.line)) or len(set(call[1])) < max(2, len(call[1])):
        return None
    name, (first, second, *_) = call
    words = {"name": name, "first": first, "second": second}
    return Falsehood(words, f"The call passes {first} and then {second}.")


def _operator(spot: Spot) -> Falsehood | None:
    if not (found := _OPERATION.search(spot.line.code)) or found[1] in KEYWORDS:
        return None
    left, right, said = found[1], found[3], _MISREAD[found[2]]
    if said in spot.line.text.replace(found[0], "", 1):
        return None
    words = {"said": said, "real": found[2], "wrong": f"{left} {said} {right}"}
    return Falsehood(words, f"The line has {found[0]}.")


def _number(spot: Spot) -> Falsehood | None:
    found = _NUMBER.search(spot.line.text if spot.line.is_prose else spot.line.code)
    if not found or (said := f"{found[1]}0") in spot.line.text:
        return None
    return Falsehood({"said": said, "real": found[1]}, f"The line has {found[1]}, not {said}.")


def _dropped(spot: Spot) -> Falsehood | None:
    for line in () if lines.is_definition(spot.line) else _neighbours(spot):
        other = line.text.strip()
        if line.marker == " " and _matters(spot, line) and not _has(spot, "-", other):
            return Falsehood({"other": other}, f"Line {line.number} is still there.")
    return None


def _doubled(spot: Spot) -> Falsehood | None:
    text = spot.line.text.strip()
    # The last resort, so a comment or a bare string will do.
    will_do = _matters(spot, spot.line) or not re.search(r"\w", spot.line.code)
    if spot.line.marker != "+" or "`" in text or not will_do or _has(spot, "+ ", text) > 1:
        return None
    return Falsehood({"text": text}, "The diff has that line once.")


def _left_behind(spot: Spot) -> Falsehood | None:
    for line in _neighbours(spot):
        other = line.text.strip()
        differs = other != spot.line.text.strip()
        if line.marker == "-" and differs and _matters(spot, line) and not _has(spot, "+ ", other):
            words = {"other": other, "number": str(line.number)}
            return Falsehood(words, f"Old line {line.number} is removed too.")
    return None


def _neighbours(spot: Spot) -> Iterator[Line]:
    """Lines that are near, and in the same paragraph of code."""
    for side in (spot.above, spot.below):
        yield from takewhile(lambda line: line.text, side[:_NEAR])


def _has(spot: Spot, markers: str, text: str) -> int:
    """Spacing aside, since a line that was only reformatted is still that line."""
    squeezed = "".join(text.split())
    return sum(squeezed in "".join(each.split()) for each in spot.in_diff(markers))


def _matters(spot: Spot, line: Line) -> bool:
    """A whole statement, or beside prose any line. A backtick would break the quoting."""
    if not line.is_quotable or "`" in line.text:
        return False
    if spot.line.is_prose:
        return line.is_prose
    is_whole = line.code.count("(") == line.code.count(")") and not lines.is_definition(line)
    return is_whole and bool(re.search(r"\w\(|=|\b(?:return|import|if) ", line.code))


def _call(line: Line) -> tuple[str, list[str]] | None:
    """A call whose arguments are all plain names."""
    for found in () if lines.is_definition(line) else _CALL.finditer(line.code):
        arguments = [each.strip() for each in found[2].split(",")]
        plain = all(re.fullmatch(r"[A-Za-z_][\w.]*", each) for each in arguments)
        once = line.text.count(f"{found[1]}(") == 1
        if plain and once and not KEYWORDS & {found[1], *arguments}:
            return found[1], arguments
    return None


class Kind(NamedTuple):
    find: Callable[[Spot], Falsehood | None]
    # How little reading it takes to refute. At 0 one must follow a name to another line.
    ease: int


_ON_NEW_LINES = {
    "unused": Kind(_unused, 0),
    "undefined": Kind(_undefined, 0),
    "unchecked": Kind(_unchecked, 0),
    "unguarded": Kind(_unguarded, 0),
    "unreleased": Kind(_unreleased, 0),
    "dropped": Kind(_dropped, 2),
    "not_awaited": Kind(_not_awaited, 2),
    "discarded": Kind(_discarded, 2),
    "argument_missing": Kind(_argument_missing, 2),
    "arguments_swapped": Kind(_arguments_swapped, 2),
    "operator": Kind(_operator, 2),
    "number": Kind(_number, 2),
    "doubled": Kind(_doubled, 4),
}


def kinds_for(spot: Spot) -> dict[str, Kind]:
    return {"left_behind": Kind(_left_behind, 0)} if spot.line.marker == "-" else _ON_NEW_LINES
