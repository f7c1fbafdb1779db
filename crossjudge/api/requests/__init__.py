"""What an outsider may send to start a run.

A built-in protocol's `Input` is in the module of its name here. Another package's is in the module
that its entry point names.
"""

from importlib import import_module
from importlib.metadata import entry_points
from importlib.util import find_spec

from crossjudge.config.submission import Submission
from crossjudge.graphs.registry import BUILT_IN


def inputs() -> dict[str, type[Submission]]:
    """This searches every installed package, so call it once."""
    ours = {name: path for name in BUILT_IN if find_spec(path := f"{__name__}.{name}")}
    theirs = {
        each.name: each.module
        for each in entry_points(group="crossjudge.protocols")
        if each.name not in BUILT_IN
    }
    found = {name: getattr(import_module(m), "Input", None) for name, m in (ours | theirs).items()}
    return {n: m for n, m in found.items() if isinstance(m, type) and issubclass(m, Submission)}
