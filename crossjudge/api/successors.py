"""Going on from a run of another version of its protocol: a new run starts from its input."""

from crossjudge.api.decisions import Panel, Walk
from crossjudge.engine.custom_templates import renewed_templates
from crossjudge.engine.seal import is_current, settings_of, start_of
from crossjudge.graphs.registry import protocol_of
from crossjudge.ledger.journal import Observer
from crossjudge.ledger.log import RunLog
from crossjudge.ledger.lookup import Ledger, successor_id
from crossjudge.ledger.store import WALK, RunBusyError
from crossjudge.state.errors import UnsupportedRunError, UsageError
from crossjudge.state.report import Notice
from crossjudge.state.runs import FORMAT_VERSION, PassStart, RunStart


def is_outdated(log: RunLog) -> bool:
    return not is_current(protocol_of(log), log)


def latest_of(ledger: Ledger, log: RunLog) -> RunLog:
    """The run that stands for this one today. A complete run stands for itself."""
    while is_outdated(log) and not (log.sealed and log.sealed.complete):
        if not (successor := ledger.successor_of(log.run)):
            break
        log = ledger.log(successor)
    return log


def successor_start(ledger: Ledger, log: RunLog) -> RunStart:
    """The run's start as today's version would have made it. Nothing is recorded."""
    protocol, start = protocol_of(log), start_of(log)
    cause = f"Run {log.run} was made by crossjudge {start.package_version}, and this version"
    cure = "It can be shown and verified. Start a new run, or go on with that version."
    if start.format != FORMAT_VERSION:
        raise UnsupportedRunError(f"{cause} does not write its format.", cure)
    message = (
        f"This run starts again from the input of run {log.run}, which version"
        f" {start.protocol_version} of {protocol.name} made. None of its calls were reused."
    )
    notices = [each for each in start.notices if each.code != "successor"]
    start = start.model_copy(
        update={
            "protocol_version": protocol.version,
            "templates": renewed_templates(protocol, start),
            "reuse": None,
            "succeeds": log.run,
            "from_import": ledger.is_imported(log.run),
            "notices": (*notices, Notice(code="successor", message=message)),
        }
    )
    if protocol.name == WALK:
        return start
    try:
        protocol.open(start)
    except ValueError:
        raise UnsupportedRunError(f"{cause} cannot take its input.", cure) from None
    # Today's templates may leave less room for each part of the subject.
    fitted = protocol.hooks.forked(start, protocol.stages[0], [])
    return start.model_copy(update={"input": fitted.input})


async def record_successor(
    ledger: Ledger, log: RunLog, settings: PassStart, observer: Observer
) -> RunLog:
    """Records the run's one successor, with a pass under `settings` still to be executed."""
    from crossjudge.graphs.runner import record_run

    store = ledger.store
    with store.writer(log.run):
        if store.events(log.run, log.events[-1].seq) or ledger.successor_of(log.run):
            raise RunBusyError(log.run)
        if log.start.protocol == WALK:
            successor = await _walk_again(ledger, log, settings)
        elif store.ends(run := successor_id(log.events[0])):
            cause = f"The successor of run {log.run} needs the id {run}, which an import has taken."
            raise UsageError(cause, f"Remove that one with: crossjudge prune {run}")
        else:
            passed = {name: getattr(settings, name) for name in PassStart.model_fields}
            start = successor_start(ledger, log).model_copy(update=passed)
            successor = await record_run(store, start, None, run)
    observer.notice(bought_again(log, successor.run))
    return successor


def bought_again(log: RunLog, successor: str) -> Notice:
    message = (
        f"Run {log.run} was made by another version of {log.start.protocol}, so run {successor}"
        " starts again from its input. Its calls will be bought again."
    )
    return Notice(code="successor", message=message)


async def _walk_again(ledger: Ledger, log: RunLog, settings: PassStart) -> RunLog:
    """A walk's decisions are no part of its input, so a new walk has to carry them over."""
    from crossjudge.graphs.runner import record_pass

    panel = Panel(settings.seats, settings.budget, start_of(log).config_file)
    report = await Walk(ledger, log.run).record([], None if ledger.is_imported(log.run) else panel)
    walked = ledger.log(report.run)
    if settings.queued:
        seats = settings_of(walked, start_of(walked)).seats
        await record_pass(ledger.store, walked, settings.model_copy(update={"seats": seats}))
    return walked
