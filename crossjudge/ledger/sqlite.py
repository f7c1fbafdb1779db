"""The ledger in one SQLite file."""

import json
import os
import re
import sqlite3
import time
import zlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from sqlite_utils import Database

from crossjudge.ledger.blobs import MAX_BLOB_BYTES
from crossjudge.ledger.events import GENESIS, Event, parse_json
from crossjudge.ledger.sqlite_schema import DELETE_GUARDS, MIGRATIONS
from crossjudge.ledger.store import Ends
from crossjudge.state.errors import DamagedLogError, LedgerError

_WAIT_SECONDS = 30
_KEYS = ("run", "seq", "time", "type", "step", "data", "prev", "hash")
_SELECT = f"select {', '.join(_KEYS)} from events"
_REFERENCE = re.compile(r'"\$blob":\s*"([0-9a-f]{64})"')


class SqliteStore:
    def __init__(self, path: Path, *, create: bool = True) -> None:
        self.path = path
        with self._explained():
            if create:
                path.parent.mkdir(parents=True, exist_ok=True)
            self._db = Database(_connect(path, create), execute_plugins=False)
            try:
                self._migrate()
            except BaseException:
                self.close()
                raise

    def append(
        self, events: Sequence[Event], blobs: Mapping[str, bytes], *, imported: bool = False
    ) -> None:
        with self._transaction():
            for name, body in blobs.items():
                if not self._rows("select 1 from blobs where sha256 = ?", name):
                    self._rows("insert into blobs values (?, ?)", name, zlib.compress(body))
            for event in events:
                self._insert(event)
            if imported:
                self._rows("insert or ignore into imports values (?)", events[0].run)

    def events(self, run: str) -> list[Event]:
        return [_event(row) for row in self._rows(f"{_SELECT} where run = ? order by seq", run)]

    def blob(self, name: str) -> bytes | None:
        rows = self._rows("select cast(body as blob) from blobs where sha256 = ?", name)
        if not rows:
            return None
        inflater = zlib.decompressobj()
        with suppress(zlib.error, TypeError):
            body = inflater.decompress(rows[0][0], MAX_BLOB_BYTES)
            if inflater.eof and not inflater.unused_data:
                return body
        raise DamagedLogError(f"Blob {name[:12]} does not decompress.")

    def runs(self, limit: int | None = None) -> list[Ends]:
        newest = f"{_SELECT} where seq = 0 order by time desc, run desc limit ?"
        last = f"{_SELECT} where run = ? order by seq desc limit 1"
        return [
            Ends(_event(row), _event(self._rows(last, row[0])[0]))
            for row in self._rows(newest, -1 if limit is None else limit)
        ]

    def matching(self, prefix: str) -> list[str]:
        query = "select distinct run from events where run >= ? and run < ? limit 20"
        return [run for (run,) in self._rows(query, prefix, prefix + "\U0010ffff")]

    def is_imported(self, run: str) -> bool:
        return bool(self._rows("select 1 from imports where run = ?", run))

    @contextmanager
    def writer(self, run: str) -> Iterator[None]:
        from filelock import FileLock, Timeout

        lock = FileLock(self._lock_file(run), blocking=False)
        with self._explained():
            self._lock_file(run).parent.mkdir(exist_ok=True)
            try:
                lock.acquire()
            except Timeout:
                raise LedgerError(
                    f"Another process is writing run {run}.", "Wait for it to end, or stop it."
                ) from None
        try:
            yield
        finally:
            lock.release()

    def remove(self, runs: Sequence[str]) -> int:
        with self._transaction():
            for name in DELETE_GUARDS:
                self._rows(f"drop trigger if exists {name}")
            unused: set[str] = set()
            for run in runs:
                for (data,) in self._rows("delete from events where run = ? returning data", run):
                    unused.update(_REFERENCE.findall(data))
                self._rows("delete from imports where run = ?", run)
            for (data,) in self._db.execute("select data from events"):
                unused.difference_update(_REFERENCE.findall(data))
            for name in unused:
                self._rows("delete from blobs where sha256 = ?", name)
            for guard in DELETE_GUARDS.values():
                self._rows(guard)
        for run in runs:
            with suppress(OSError):
                self._lock_file(run).unlink()
        # The runs are gone either way; a busy file only keeps its free pages.
        with suppress(sqlite3.OperationalError):
            self._db.vacuum()
        return len(unused)

    def close(self) -> None:
        self._db.close()

    def _insert(self, event: Event) -> None:
        query = "select seq + 1, hash from events where run = ? order by seq desc limit 1"
        (expected,) = self._rows(query, event.run) or [(0, GENESIS)]
        if (event.seq, event.prev) != expected:
            raise LedgerError(
                f"Run {event.run} was changed by another writer.", "Resume it to go on."
            )
        data = json.dumps(event.data, separators=(",", ":"), ensure_ascii=False)
        row = event.to_json() | {"data": data}
        self._rows("insert into events values (?, ?, ?, ?, ?, ?, ?, ?)", *row.values())

    def _migrate(self) -> None:
        self._rows("pragma synchronous = full")
        if self._version() == len(MIGRATIONS):
            return
        # Changing the journal mode does not wait for a lock, so racing creators try again.
        deadline = time.monotonic() + _WAIT_SECONDS
        while True:
            try:
                self._db.execute("pragma journal_mode = wal")
                break
            except sqlite3.OperationalError as error:
                if "locked" not in str(error) or time.monotonic() > deadline:
                    raise
                time.sleep(0.02)
        with self._transaction():
            for migration in MIGRATIONS[self._version() :]:
                migration(self._db)
            self._rows(f"pragma user_version = {len(MIGRATIONS)}")

    def _version(self) -> int:
        ((version, tables, ours),) = self._rows(
            "select (select user_version from pragma_user_version), count(*),"
            " total(name in ('events', 'blobs', 'imports')) from sqlite_master"
        )
        if tables and (ours < 3 or not version):
            raise LedgerError(
                f"{self.path} is some other program's database.", "Choose another --ledger."
            )
        if version > len(MIGRATIONS):
            raise LedgerError(f"A newer crossjudge wrote {self.path}.", "Upgrade crossjudge.")
        return int(version)

    def _lock_file(self, run: str) -> Path:
        path = self.path.resolve()
        return path.with_name(f"{path.name}-locks") / run.encode().hex()

    def _rows(self, sql: str, *parameters: Any) -> list[Any]:
        with self._explained():
            return self._db.execute(sql, parameters).fetchall()

    @contextmanager
    def _transaction(self) -> Iterator[None]:
        # A deferred transaction fails at once when another process writes; this one waits.
        self._rows("begin immediate")
        try:
            with self._explained():
                yield
            self._rows("commit")
        except BaseException:
            self._db.conn.rollback()
            raise

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, OSError) as error:
            raise LedgerError(
                f"The ledger {self.path} cannot be used: {error}.",
                "Check that it is a crossjudge ledger on a writable disk with free space,"
                " or choose another with --ledger.",
            ) from error


def _connect(path: Path, create: bool) -> sqlite3.Connection:
    mode = "mode=rwc" if create else "mode=rw"
    if not os.access(path.parent, os.W_OK) and not Path(f"{path}-wal").exists():
        # WAL mode needs a side file even to read, unless the ledger cannot change.
        mode = "immutable=1"
    return sqlite3.connect(
        f"{path.absolute().as_uri()}?{mode}",
        uri=True,
        timeout=_WAIT_SECONDS,
        isolation_level=None,
        check_same_thread=False,
    )


def _event(row: Sequence[Any]) -> Event:
    record = dict(zip(_KEYS, row, strict=True))
    return Event.from_json(record | {"data": parse_json(record["data"])})
