"""What an outsider may send to start a run. The module named for a protocol holds its `Input`."""

from functools import cache
from importlib import import_module
from importlib.util import find_spec

from crossjudge.api.requests.base import Submission
from crossjudge.graphs.protocols import BUILT_IN


@cache
def inputs() -> dict[str, type[Submission]]:
    modules = {name: f"{__name__}.{name}" for name in BUILT_IN}
    return {name: import_module(path).Input for name, path in modules.items() if find_spec(path)}
