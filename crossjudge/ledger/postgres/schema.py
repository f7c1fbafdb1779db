"""Creating and migrating the tables, however many processes start at once."""

from collections.abc import Iterator
from contextlib import contextmanager
from importlib.resources import files

from crossjudge.ledger.postgres.database import Connection, Database
from crossjudge.ledger.store import NoLedgerError
from crossjudge.ledger.tables import LIST_INDEXES
from crossjudge.state.errors import LedgerError

# The table `crossjudge_version` holds the number of these that a database has had.
_MIGRATIONS = ("log.sql",)
_SURVEY = """
    select to_regclass('crossjudge_version') is not null,
        coalesce(to_regclass('events'), to_regclass('blobs')) is not null,
        to_regclass('run_index') is not null and to_regclass('blob_uses') is not null and exists (
            select from pg_trigger
            where tgname = 'run_index_follows' and tgrelid = to_regclass('events')
        ),
        current_setting('server_encoding')
"""


def prepare(database: Database, *, create: bool) -> None:
    with database.connection() as connection:
        version, indexed = _survey(connection, database.name)
    if version == len(_MIGRATIONS) and indexed:
        return
    if not version and not create:
        raise NoLedgerError(database.name)
    with changing_schema(database) as connection:
        version, indexed = _survey(connection, database.name)
        if not version:
            connection.execute("create table crossjudge_version as select 0 as version")
        for name in _MIGRATIONS[version:]:
            connection.execute(_script(name))
        connection.execute("update crossjudge_version set version = %s", [len(_MIGRATIONS)])
        for statement in () if indexed else (_script("index.sql"), *LIST_INDEXES):
            connection.execute(statement)


@contextmanager
def changing_schema(database: Database) -> Iterator[Connection]:
    with database.connection() as connection:
        # Taken before the transaction begins, so that it sees the tables that the last holder made.
        connection.execute("select pg_advisory_lock(hashtext('crossjudge'), hashtext('schema'))")
        try:
            with connection.transaction():
                connection.execute("set local idle_in_transaction_session_timeout = '60s'")
                yield connection
        finally:
            connection.execute(
                "select pg_advisory_unlock(hashtext('crossjudge'), hashtext('schema'))"
            )


def _survey(connection: Connection, name: str) -> tuple[int, bool]:
    ((ours, occupied, indexed, encoding),) = connection.execute(_SURVEY)
    if encoding != "UTF8":
        cure = "Create one with: createdb --encoding UTF8 --template template0 NAME"
        raise LedgerError(f"The database {name} is in {encoding}, not UTF8.", cure)
    if not ours:
        if occupied:
            raise LedgerError(
                f"{name} is some other program's database.", "Choose another --ledger."
            )
        return 0, False
    ((version,),) = connection.execute("select version from crossjudge_version")
    if version > len(_MIGRATIONS):
        raise LedgerError(f"A newer crossjudge wrote {name}.", "Upgrade crossjudge.")
    return version, indexed


def _script(name: str) -> str:
    return (files(__package__) / name).read_text(encoding="utf-8")
