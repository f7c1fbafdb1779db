"""What every store does. `tests/ledger/store_contract.py` holds each one to it."""

from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager
from typing import NamedTuple, Protocol

from crossjudge.ledger.events import Event
from crossjudge.state.errors import LedgerError

# The outcome of a run whose last event is not a seal.
UNFINISHED = "unfinished"
# The protocol of a record of triage decisions. Its `input.run` names the run that it is about.
WALK = "walk"


class Ends(NamedTuple):
    """A run's first and last events, which is all that a list of runs needs."""

    first: Event
    last: Event

    @property
    def cursor(self) -> str:
        """Asks for the runs listed after this one, even once this one has been removed."""
        return f"{self.first.time}_{self.first.run}"


class RequestKey(NamedTuple):
    """A caller's idempotency key, and a hash of what it asked for."""

    key: str
    request_hash: str


class Binding(NamedTuple):
    run: str
    request_hash: str


class NoLedgerError(LedgerError):
    def __init__(self, name: str) -> None:
        cure = "Make a run first, such as `crossjudge demo`, or name a ledger with --ledger."
        super().__init__(f"There is no ledger at {name}.", cure)


class KeyTakenError(LedgerError):
    def __init__(self, binding: Binding) -> None:
        super().__init__(f"That idempotency key already started run {binding.run}.")
        self.binding = binding


class RunBusyError(LedgerError):
    def __init__(self, run: str) -> None:
        super().__init__(
            f"Another process is writing run {run}.", "Wait for it to end, or stop it."
        )


class RunLostError(LedgerError):
    """The run is someone else's now, so this writer must stop without another word."""

    def __init__(self, run: str) -> None:
        super().__init__(f"Run {run} was changed by another writer.", "Resume it to go on.")


class UnreachableError(LedgerError):
    """The store's server is away. What failed may be tried again, an append included."""


class Store(Protocol):
    def append(
        self,
        events: Sequence[Event],
        blobs: Mapping[str, bytes],
        *,
        imported: bool = False,
        key: RequestKey | None = None,
    ) -> None:
        """Commits all or nothing. An event that does not continue its run is a RunLostError,
        and a `key` that is already bound a KeyTakenError."""

    def events(self, run: str, after: int = -1) -> list[Event]:
        """Those whose seq is greater than `after`, in order."""

    def blob(self, name: str) -> bytes | None: ...

    def runs(
        self,
        limit: int | None = None,
        *,
        protocol: str | None = None,
        outcome: str | None = None,
        about: str | None = None,
        cursor: str | None = None,
    ) -> list[Ends]:
        """Newest first. Walks are left out unless `protocol` or `about` asks for them."""

    def ends(self, run: str) -> Ends | None: ...

    def counts(self) -> dict[tuple[str, str], int]:
        """How many runs there are of each protocol and outcome."""

    def binding(self, key: str) -> Binding | None:
        """A key stays bound until its run is removed."""

    def matching(self, prefix: str) -> list[str]: ...

    def is_imported(self, run: str) -> bool:
        """Whether the run came from a file, so that its settings are someone else's."""

    def writer(self, run: str) -> AbstractContextManager[None]:
        """Holds the run until the block or the process ends. A second holder is a RunBusyError."""

    def remove(self, runs: Sequence[str]) -> int:
        """Removes whole runs and the blobs that only they used. Returns how many blobs went."""

    def close(self) -> None: ...
