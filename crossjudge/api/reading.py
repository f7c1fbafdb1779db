"""Reading the ledger. Nothing here writes, and only `replay` and `graph` load LangGraph."""

from typing import TYPE_CHECKING

from crossjudge.api.ledgers import Location, open_ledger
from crossjudge.api.sync import blocking
from crossjudge.graphs.envelope import build_report
from crossjudge.graphs.protocols import protocol_named
from crossjudge.graphs.records import (
    executable_protocol,
    protocol_of,
    sealed_report,
    start_of,
    well_formed,
)
from crossjudge.ledger.log import RunLog
from crossjudge.state.errors import DamagedLogError, UnsupportedRunError
from crossjudge.state.report import Report

if TYPE_CHECKING:
    from crossjudge.graphs.runner import Replay


def show(run: str = "last", *, at: str | None = None, ledger: Location | None = None) -> Report:
    """The report of a run's last pass, or of the pass whose seal is `at`."""
    with open_ledger(ledger) as opened:
        log = opened.log(run, at)
        return sealed_report(log) if log.seal else report_so_far(log)


def report_so_far(log: RunLog, after: str | None = None) -> Report:
    """A report folded from the last pass's steps, as far as they go or up to a stage."""
    protocol, start = protocol_of(log), start_of(log)
    stages = protocol.stages_through(after)
    with well_formed(log):
        state = protocol.state.model_validate(log.state(stages))
        conclusion = protocol.conclude(protocol.open(start), state)
        return build_report(protocol, log, start, conclusion, after, sealed=after is not None)


async def areplay(
    run: str = "last", *, at: str | None = None, ledger: Location | None = None
) -> "Replay":
    """Executes a recorded pass again, offline, and says whether it comes out the same."""
    from crossjudge.graphs.runner import Replay, replay_run

    with open_ledger(ledger) as opened:
        try:
            log = opened.log(run, at)
        except DamagedLogError as error:
            return Replay(None, error.cause)
        executable_protocol(log)
        if not log.seal:
            cure = f"Finish it with: crossjudge resume {log.run}"
            raise UnsupportedRunError(f"Run {log.run} has no final seal to replay to.", cure)
        return await replay_run(log)


replay = blocking(areplay)


def graph(protocol: str = "review") -> str:
    """The protocol's graph, as Mermaid."""
    found = protocol_named(protocol)
    from crossjudge.graphs.wiring import Wiring

    return Wiring(found).mermaid()
