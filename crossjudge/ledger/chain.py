"""Checking that a log is what its hashes say."""

from crossjudge.ledger.events import GENESIS, RUN_ID, Event
from crossjudge.ledger.log import RunLog
from crossjudge.state.errors import DamagedLogError


def check_links(log: RunLog) -> None:
    """Raises DamagedLogError at the first event that is out of place or altered."""
    if not log.events:
        raise DamagedLogError("The log holds no events.")
    if not RUN_ID.fullmatch(log.run):
        raise DamagedLogError("The run's id is not a valid one.")
    last: Event | None = None
    for seq, event in enumerate(log.events):
        if event.run != log.run:
            raise DamagedLogError(f"Event {seq} belongs to another run.")
        if event.seq != seq:
            raise DamagedLogError(f"Event {event.seq} stands where event {seq} should be.")
        if event.prev != (last.hash if last else GENESIS):
            raise DamagedLogError(f"Event {seq} does not link to the one before it.")
        if not matches_hash(event):
            raise DamagedLogError(f"Event {seq} does not match its hash.")
        if (event.type == "run_started") != (last is None):
            raise DamagedLogError(f"Event {seq}: a run starts once, with its first event.")
        if last and last.type == "sealed" and event.type != "pass_started":
            raise DamagedLogError(f"Event {seq} follows a seal but starts no pass.")
        last = event


def check_chain(log: RunLog) -> None:
    """The links, and every blob that they name."""
    check_links(log)
    for name in log.blob_names():
        log.blob(name)


def matches_hash(event: Event) -> bool:
    try:
        return event.true_hash() == event.hash
    except (ValueError, RecursionError):
        return False
