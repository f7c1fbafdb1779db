"""What every store does. `tests/ledger/store_contract.py` holds each one to it."""

from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager
from typing import NamedTuple, Protocol

from crossjudge.ledger.events import Event


class Ends(NamedTuple):
    """A run's first and last events, which is all that a list of runs needs."""

    first: Event
    last: Event


class Store(Protocol):
    def append(
        self, events: Sequence[Event], blobs: Mapping[str, bytes], *, imported: bool = False
    ) -> None:
        """Commits all or nothing. An event that does not continue its run is a LedgerError."""

    def events(self, run: str) -> list[Event]: ...

    def blob(self, name: str) -> bytes | None: ...

    def runs(self, limit: int | None = None) -> list[Ends]:
        """Newest first."""

    def matching(self, prefix: str) -> list[str]: ...

    def is_imported(self, run: str) -> bool:
        """Whether the run came from a file, so that its settings are someone else's."""

    def writer(self, run: str) -> AbstractContextManager[None]:
        """Holds the run until the block or the process ends. A second holder is a LedgerError."""

    def remove(self, runs: Sequence[str]) -> int:
        """Removes whole runs and the blobs that only they used. Returns how many blobs went."""

    def close(self) -> None: ...
