"""Finding a protocol by name."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from crossjudge.engine.protocol import Protocol
from crossjudge.engine.seal import is_current
from crossjudge.ledger.log import RunLog
from crossjudge.state.errors import UnsupportedRunError, suggestion

if TYPE_CHECKING:
    pass


BUILT_IN = ("review", "claim", "rethink", "blindspot", "challenge", "audit", "walk")
_registered: dict[str, "Protocol[Any, Any]"] = {}


def register(protocol: Protocol[Any, Any]) -> None:
    """Lets the log's commands work on runs of a protocol that is defined elsewhere."""
    _registered[protocol.name] = protocol


def protocol_named(name: str) -> Protocol[Any, Any]:
    if name in BUILT_IN and name not in _registered:
        register(import_module(f"crossjudge.graphs.{name}").PROTOCOL)
    if name not in _registered:
        from importlib.metadata import entry_points

        for installed in entry_points(group="crossjudge.protocols", name=name):
            register(installed.load())
    if name not in _registered:
        cause = f"This version has no protocol '{name}'."
        raise UnsupportedRunError(cause, suggestion(name, [*BUILT_IN, *_registered]))
    return _registered[name]


def protocol_of(log: RunLog) -> Protocol[Any, Any]:
    """Today's protocol of the run's name, whichever version made the run."""
    return protocol_named(log.start.protocol)


def executable_protocol(log: RunLog) -> Protocol[Any, Any]:
    protocol = protocol_of(log)
    if not is_current(protocol, log):
        raise UnsupportedRunError(
            f"Run {log.run} was made by crossjudge {log.start.package_version}, whose"
            f" {protocol.name} this version can show but not execute.",
            "Use that version.",
        )
    return protocol
