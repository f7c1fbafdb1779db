"""Where the ledger is, and opening it."""

import os
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from crossjudge.ledger.lookup import Ledger, Location, is_meant_as_url, without_password
from crossjudge.ledger.sqlite import SqliteStore
from crossjudge.ledger.store import NoLedgerError, Store
from crossjudge.state.errors import LedgerError, UsageError, missing_extra

FOLDER = ".crossjudge"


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
    if path.parent.name == FOLDER:
        _close_to_others(path)
    return store


def _close_to_others(ledger: Path) -> None:
    """Its rows hold files that others may not read. Another user's files stay as they are."""
    folder = ledger.parent
    with suppress(OSError):
        if not (folder.stat().st_mode | ledger.stat().st_mode) & 0o077:
            return
    ours = [*folder.glob(f"{ledger.name}*"), folder / "runs"]
    inside = (path for each in ours if not each.is_symlink() for path in each.rglob("*"))
    for path in (*inside, *ours, folder):
        with suppress(OSError):
            if not path.is_symlink():
                path.chmod(path.stat().st_mode & 0o700)


def _open_database(url: str, create: bool) -> Store:
    try:
        from crossjudge.ledger.postgres.store import PostgresStore
    except ImportError:
        raise missing_extra("postgres") from None
    return PostgresStore(url, create=create)


def _default_path(start: Path) -> Path:
    """A change could ship a ledger of its own making, or a link that sends writes elsewhere."""
    from crossjudge.providers.git.repository import find_root, is_tracked

    root = find_root(start)
    folder = (root or start) / FOLDER
    path = folder / "ledger.db"
    if folder.is_symlink() or any(entry.is_symlink() for entry in folder.glob("*")):
        raise LedgerError(f"{path} is reached through a link.", "Remove it, or pass --ledger.")
    if os.path.lexists(folder / ".git"):
        raise LedgerError(f"{folder} is a submodule.", "Remove it, or pass --ledger.")
    beside = (Path(f"{path}-{end}") for end in ("wal", "shm", "journal", "locks"))
    ours = (path, folder / "runs", *beside)
    # One question settles the usual case, in which git tracks nothing in the folder.
    if root and is_tracked(root, folder) and any(is_tracked(root, each) for each in ours):
        cure = f"Untrack it with `git rm -r --cached {FOLDER}` and commit, or pass --ledger."
        raise LedgerError(f"Git tracks the ledger in {folder}.", cure)
    return path
