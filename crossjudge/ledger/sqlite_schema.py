"""The SQLite ledger's tables. These may migrate; events never do."""

from collections.abc import Callable

from sqlite_utils import Database

_REFUSE = "begin select raise(abort, 'the crossjudge ledger is append-only'); end"

DELETE_GUARDS = {
    f"{table}_no_delete": f"create trigger {table}_no_delete before delete on {table} {_REFUSE}"
    for table in ("events", "blobs")
}


def _create_log(db: Database) -> None:
    columns = {
        "run": str,
        "seq": int,
        "time": str,
        "type": str,
        "step": str,
        "data": str,
        "prev": str,
        "hash": str,
    }
    db.execute(db.create_table_sql("events", columns, pk=("run", "seq"), not_null=list(columns)))
    db.execute(db.create_table_sql("blobs", {"sha256": str, "body": bytes}, pk="sha256"))
    db.execute(db.create_table_sql("imports", {"run": str}, pk="run"))
    db.execute("create index runs_by_time on events (time, run) where seq = 0")
    for guard in DELETE_GUARDS.values():
        db.execute(guard)
    for table, same_row in (
        ("events", "run = new.run and seq = new.seq"),
        ("blobs", "sha256 = new.sha256"),
    ):
        db.execute(f"create trigger {table}_no_update before update on {table} {_REFUSE}")
        # INSERT OR REPLACE fires neither of the other triggers.
        db.execute(
            f"create trigger {table}_no_replace before insert on {table} "
            f"when exists (select 1 from {table} where {same_row}) {_REFUSE}"
        )


# `pragma user_version` is the number of these that a file has had.
MIGRATIONS: tuple[Callable[[Database], None], ...] = (_create_log,)
