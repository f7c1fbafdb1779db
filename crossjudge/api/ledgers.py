"""Finding a ledger, and a run in it."""

import os
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from crossjudge.ledger.log import RunLog
from crossjudge.ledger.postgres.address import is_meant_as_url, without_password
from crossjudge.ledger.sqlite import SqliteStore
from crossjudge.ledger.store import NoLedgerError, Store
from crossjudge.state.errors import LedgerError, UsageError, missing_extra

Location = str | os.PathLike[str]
FOLDER = ".crossjudge"


@dataclass(frozen=True)
class Ledger:
    store: Store
    # A SQLite file, or a PostgreSQL URL with its password. Print `name` instead.
    location: Path | str = field(repr=False)

    @property
    def name(self) -> str:
        return shown(self.location)

    def folder_of(self, run: str) -> Path | None:
        """Where the run's report files go. A database has no such place."""
        return self.location.parent / "runs" / run if isinstance(self.location, Path) else None

    def run_id(self, name: str) -> str:
        """`name` is an id, a unique prefix of one, or `last`."""
        if name == "last":
            found = [ends.first.run for ends in self.store.runs(1)]
        else:
            found = self.store.matching(name.lower()) if name and name.isascii() else []
        if len(found) == 1 or name in found:
            return found[0]
        if found:
            raise UsageError(f"'{name}' could be {' or '.join(found[:5])}.", "Give more of the id.")
        raise UsageError(f"{self.name} has no run '{name}'.", "List them with: crossjudge runs")

    def with_walks(self, runs: Iterable[str]) -> list[str]:
        """The runs, each followed by the records of its triage, which mean nothing without it."""
        walks = {run: [walk.first.run for walk in self.store.runs(about=run)] for run in runs}
        return list(dict.fromkeys(each for run in walks for each in (run, *walks[run])))

    def log(self, name: str, at: str | None = None) -> RunLog:
        """Checked, so that an altered record is never shown as if it were true."""
        from crossjudge.ledger.chain import check_links

        log = RunLog.load(self.store, self.run_id(name))
        check_links(log)
        return log.at(at)


def locate(location: Location | None, start: Path | None = None) -> Path | str:
    """A SQLite file's path, or a PostgreSQL URL."""
    text = os.fspath(location or os.environ.get("CROSSJUDGE_LEDGER") or "")
    if not text:
        return _default_path(start or Path.cwd())
    if is_meant_as_url(text):
        without_password(url := text.strip())
        return url
    if "://" in (text := text.removeprefix("sqlite:///")):
        cure = "Give a SQLite file's path, or a URL that starts with postgresql://."
        raise UsageError("That kind of ledger is not supported.", cure)
    return Path(text).expanduser()


def is_postgres(location: Location | None) -> bool:
    return isinstance(locate(location), str)


def shown(location: Location) -> str:
    """The location as it may be printed."""
    text = os.fspath(location)
    return without_password(text.strip()) if is_meant_as_url(text) else text


@contextmanager
def open_ledger(
    location: Location | None, *, create: bool = False, start: Path | None = None
) -> Iterator[Ledger]:
    place = locate(location, start)
    store = _open_file(place, create) if isinstance(place, Path) else _open_database(place, create)
    with closing(store):
        yield Ledger(store, place)


def _open_file(path: Path, create: bool) -> Store:
    if not create and not path.exists():
        raise NoLedgerError(str(path))
    store = SqliteStore(path, create=create)
    ignore = path.with_name(".gitignore")
    if create and path.parent.name == FOLDER and not os.path.lexists(ignore):
        ignore.write_text("*\n")
    return store


def _open_database(url: str, create: bool) -> Store:
    try:
        from crossjudge.ledger.postgres.store import PostgresStore
    except ImportError:
        raise missing_extra("postgres") from None
    return PostgresStore(url, create=create)


def _default_path(start: Path) -> Path:
    """A change could ship a ledger of its own making, or a link that sends writes elsewhere."""
    from crossjudge.providers.git import find_root, is_tracked

    root = find_root(start)
    folder = (root or start) / FOLDER
    path = folder / "ledger.db"
    if folder.is_symlink() or any(entry.is_symlink() for entry in folder.glob("*")):
        raise LedgerError(f"{path} is reached through a link.", "Remove it, or pass --ledger.")
    ours = (path, folder / "runs", Path(f"{path}-wal"), Path(f"{path}-locks"))
    # One question settles the usual case, in which git tracks nothing in the folder.
    if root and is_tracked(root, folder) and any(is_tracked(root, each) for each in ours):
        cure = f"Untrack it with `git rm -r --cached {FOLDER}` and commit, or pass --ledger."
        raise LedgerError(f"Git tracks the ledger in {folder}.", cure)
    return path
