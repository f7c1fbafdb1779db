"""Telling fixes from other commits, and a program's code from what explains or tests it."""

import re
from collections.abc import Sequence
from functools import lru_cache
from pathlib import PurePosixPath
from typing import Any

from pygments.lexer import Lexer
from pygments.lexers import get_lexer_for_filename
from pygments.token import Comment, String
from pygments.util import ClassNotFound

_FIX = re.compile(r"\b((bug|hot)?fix(e[sd]|ing)?|bug|regression|crash(es)?)\b", re.I)
_CHORE = re.compile(
    r"^(revert|fixup|merge|release)\b|\b(typos?|spelling|grammar|wording|doc(s|strings?|ument\w*)?"
    r"|comments?|readme|changelog|lint\w*|style|formatting|whitespace|indentation|warnings?|tests?"
    r"|ci|build|typing|type ?(hint|annotation|check)\w*|annotations?|mypy|pyright|flake8|ruff|pep8"
    r"|clippy|eslint|coverage|examples?)\b",
    re.I,
)
_ASIDE = re.compile(
    r"(^|/)(\.[^/]+|docs?|examples?|bench(es|marks?)?|fixtures?|(__)?(mocks|snapshots)(__)?"
    r"|changes|changelog[^/]*|news[^/]*|vendor|third_party|node_modules|e2e|t|cypress)/"
    r"|(^|[/_.-])(tests?|testing|testdata|testsuite|unittests?|specs?|conftest)[/_.-]",
    re.I,
)
_CAMEL_TEST = re.compile(r"[a-z0-9](Tests?|Spec|IT)[./]|(^|/)[Tt]est[A-Z]")
_NOT_PROGRAMS = ("markup", "special", "data", "configs", "diff", "textfmts")
# Rust and Zig keep tests in the source file.
_INLINE_TEST = re.compile(r'(\s*)(#\[(cfg\((all\()?test\b.*|(\w+::)?test\b.*)\]|test ".*\{)\s*$')


def is_fix(subject: str) -> bool:
    return bool(_FIX.search(subject)) and not _CHORE.search(subject)


def is_source(path: str) -> bool:
    if _ASIDE.search(path) or _CAMEL_TEST.search(path):
        return False
    lexer = _lexer(PurePosixPath(path).name)
    return lexer is not None and type(lexer).__module__.rpartition(".")[2] not in _NOT_PROGRAMS


def code_only(path: str, lines: Sequence[str]) -> list[str | None] | None:
    """Each line without comments, docstrings or tests, and None where nothing else was on it.
    There is no answer if the lexer does not give the text back, since it might invent code."""
    lexer = _lexer(PurePosixPath(path).name)
    assert lexer
    source = "".join(f"{line}\n" for line in lines)
    tokens = [(kind, text) for _, kind, text in lexer.get_tokens_unprocessed(source)]
    if "".join(text for _, text in tokens) != source:
        return None
    pieces = ("\n" * text.count("\n") if _explains(kind) else text for kind, text in tokens)
    kept = list(map(_what_is_left, lines, "".join(pieces).split("\n")))
    closing = None
    for index, line in enumerate(lines):
        if closing is None and (opening := _INLINE_TEST.match(line)):
            closing = re.compile(re.escape(opening[1]) + r"(\}|\S.*[;}])\s*$")
        if closing:
            kept[index] = None
            closing = None if closing.match(line) else closing
    return kept


def _what_is_left(line: str, code: str) -> str | None:
    if code == line:
        return line
    return code.rstrip() + "\r" * line.endswith("\r") if code.strip() else None


def _explains(kind: Any) -> bool:
    directive = kind in Comment.Preproc or kind in Comment.PreprocFile
    return kind in String.Doc or (kind in Comment and not directive)


@lru_cache(maxsize=1024)
def _lexer(name: str) -> Lexer | None:
    try:
        return get_lexer_for_filename(name)
    except ClassNotFound:
        return None
