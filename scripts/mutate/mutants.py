"""Making mutants with mutmut's operators, and putting one in place in a running process."""

import ast
import inspect
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import chdir
from dataclasses import dataclass, field
from functools import partial
from importlib import import_module
from pathlib import Path

import libcst
from mutmut.configuration import config
from mutmut.mutation.file_mutation import create_mutations

# mutmut passes over a function that has one of these.
DECORATOR = re.compile(r"^ *@(property|cached_property|contextmanager|cache|lru_cache.*)$", re.M)
PROSE = re.compile(r"[A-Za-z]{2,} [A-Za-z]+ [A-Za-z]{2,}")


@dataclass
class Mutant:
    path: str
    line: int
    was: str
    now: str
    # The function that holds it, or None in a module's constant; and that one's new source.
    function: str | None
    code: str
    # A test can notice it only by running one of these.
    lines: list[int]
    passed: list[str] = field(default_factory=list)
    killed_by: str | None = None


def recipes_for(path: str) -> Iterator[Callable[[], Mutant]]:
    """Writing a mutant out is slow, so that waits until a sample has been drawn."""
    with chdir(Path(__file__).parent):
        config()  # mutmut reads setup.cfg from the working folder, once.
    source = DECORATOR.sub("", Path(path).read_text())
    tree = ast.parse(source)
    wording = [node for node in ast.walk(tree) if _is_wording(node)]
    module, mutations, *_ = create_mutations(path, source)
    for mutation in mutations:
        span = mutation.source_span
        if not span or any(_holds(node, span) for node in wording):
            continue
        node = mutation.original_node
        if isinstance(node, libcst.BaseString) and PROSE.search(module.code_for_node(node)):
            continue
        index, top = next((i, node) for i, node in enumerate(tree.body) if _holds(node, span))
        holder = mutation.contained_by_top_level_function
        if isinstance(holder, libcst.FunctionDef):
            yield partial(_mutant, path, module, mutation, holder, top, tree)
        elif _is_constant(top):
            yield partial(_mutant, path, module, mutation, module.body[index], top, tree)


def _mutant(path, module, mutation, holder, top, tree) -> Mutant:
    nodes, span = (mutation.original_node, mutation.mutated_node), mutation.source_span
    if isinstance(holder, libcst.FunctionDef):
        owner = f"{top.name}." if isinstance(top, ast.ClassDef) else ""
        function, lines = owner + holder.name.value, _statement_lines(top, span)
    else:
        function, lines = None, _uses(tree, top)
    was, now, code = map(module.code_for_node, (*nodes, holder.deep_replace(*nodes)))
    return Mutant(path, span.start_line, was, now, function, code, lines)


def put_in_place(mutant: Mutant) -> None:
    """Changes the loaded module for good, so call it in a fork."""
    dotted = mutant.path.removesuffix(".py").replace("/", ".")
    module = import_module(dotted.removesuffix(".__init__"))
    for value in vars(module).values():
        if hasattr(value, "cache_clear"):
            value.cache_clear()
    made = {}
    exec(mutant.code, vars(module), made)
    if mutant.function:
        target = module
        for name in mutant.function.split("."):
            target = inspect.getattr_static(target, name)
        old, new = _bare(target), _bare(made[name])
        for part in ("__code__", "__defaults__", "__kwdefaults__"):
            setattr(old, part, getattr(new, part))
        return
    _rebind(module, made)
    # Later constants may be built from this one.
    for node in ast.parse(Path(module.__file__).read_text()).body:
        if node.lineno > mutant.line and _is_constant(node):
            exec(ast.unparse(node), vars(module), made := {})
            _rebind(module, made)


def _rebind(module, values: dict) -> None:
    ours = [each for name, each in sys.modules.items() if name.startswith("crossjudge.")]
    for name in values.keys() - {"__annotations__"}:
        old = getattr(module, name)
        for importer in [each for each in ours if name in vars(each) and vars(each)[name] is old]:
            setattr(importer, name, values[name])


def _bare(function):
    return inspect.unwrap(getattr(function, "fget", None) or getattr(function, "func", function))


def _is_wording(node: ast.AST) -> bool:
    if isinstance(node, ast.keyword):
        return node.arg in ("message", "cure")
    if isinstance(node, ast.Call):
        return ast.unparse(node.func).startswith("_logger.")
    return isinstance(node, ast.Raise)


def _is_constant(node: ast.stmt) -> bool:
    return any(name.isupper() for name in _assigned(node))


def _assigned(node: ast.stmt) -> set[str]:
    if not isinstance(node, ast.Assign | ast.AnnAssign):
        return set()
    names = (each for each in ast.walk(node) if isinstance(each, ast.Name))
    return {each.id for each in names if isinstance(each.ctx, ast.Store)}


def _holds(node: ast.AST, span) -> bool:
    start = (span.start_line, span.start_column)
    first = min([node.lineno, *(each.lineno for each in getattr(node, "decorator_list", []))])
    return (first, node.col_offset) <= start < (node.end_lineno, node.end_col_offset)


def _statement_lines(top: ast.stmt, span) -> list[int]:
    *_, inner = (n for n in ast.walk(top) if isinstance(n, ast.stmt) and _holds(n, span))
    last = inner.end_lineno if isinstance(inner, ast.FunctionDef) else span.end_line
    return list(range(inner.lineno, last + 1))


def _uses(tree: ast.Module, constant: ast.stmt) -> list[int]:
    """The lines of functions that read it, or all lines if other modules may."""
    names = _assigned(constant)
    functions = (n for n in tree.body if not _assigned(n))
    nodes = (node for function in functions for node in ast.walk(function))
    lines = {node.lineno for node in nodes if isinstance(node, ast.Name) and node.id in names}
    is_private = lines and all(name.startswith("_") for name in names)
    return sorted(lines) if is_private else list(range(1, tree.body[-1].end_lineno + 1))
