"""Reading a run's settings and its report from its log."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from crossjudge.graphs.protocols import Protocol, protocol_named
from crossjudge.ledger.log import RunLog
from crossjudge.state.base import Json
from crossjudge.state.errors import DamagedLogError, UnsupportedRunError
from crossjudge.state.report import Report
from crossjudge.state.runs import FORMAT_VERSION, PassStart, RunStart


@contextmanager
def well_formed(log: RunLog) -> Iterator[None]:
    """A chain can be whole and still hold something that no crossjudge wrote."""
    try:
        yield
    except (KeyError, TypeError, ValueError, AttributeError) as error:
        raise DamagedLogError(
            f"Run {log.run} is not laid out as a crossjudge run.", "Check it with verify."
        ) from error


def protocol_of(log: RunLog) -> Protocol[Any, Any]:
    with well_formed(log):
        return protocol_named(log.events[0].data["protocol"])


def executable_protocol(log: RunLog) -> Protocol[Any, Any]:
    protocol, first = protocol_of(log), log.events[0].data
    if (first.get("format"), first.get("protocol_version")) != (FORMAT_VERSION, protocol.version):
        raise UnsupportedRunError(
            f"Run {log.run} was made by crossjudge {first.get('package_version')}, whose"
            f" {protocol.name} this version can show but not execute.",
            "Use that version.",
        )
    return protocol


def start_of(log: RunLog) -> RunStart:
    with well_formed(log):
        return RunStart.model_validate(log.unpack(log.events[0].data))


def settings_of(log: RunLog, start: RunStart) -> PassStart:
    """Those of the last pass."""
    if (event := log.pass_starts[-1]).seq == 0:
        return start
    with well_formed(log):
        return PassStart.model_validate(log.unpack(event.data))


def sealed_report(log: RunLog) -> Report:
    """The seal holds the report, so any later version can show it."""
    assert log.seal
    with well_formed(log):
        body: Json = json.loads(log.unpack(log.seal.data["report"]))
        return protocol_of(log).report.model_validate(body | {"head": log.seal.hash})
