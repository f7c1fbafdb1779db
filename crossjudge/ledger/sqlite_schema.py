"""The SQLite ledger's tables. These may migrate; events never do."""

from collections.abc import Callable

from sqlite_utils import Database

from crossjudge.ledger.store import LIST_INDEXES, UNFINISHED, WALK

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


def _create_keys(db: Database) -> None:
    columns = {"sha256": str, "request_hash": str, "run": str}
    db.execute(db.create_table_sql("request_keys", columns, pk="sha256"))
    db.execute("create index request_keys_by_run on request_keys (run)")
    db.execute("drop index if exists runs_by_time")


# `pragma user_version` is the number of these that a file has had.
MIGRATIONS: tuple[Callable[[Database], None], ...] = (_create_log, _create_keys)


def _field(event: str, path: str, default: str) -> str:
    found = f"case when json_valid({event}.data) then json_extract({event}.data, '$.{path}') end"
    return f"coalesce({found}, '{default}')"


def _outcome(event: str) -> str:
    sealed = _field(event, "outcome", UNFINISHED)
    return f"case {event}.type when 'sealed' then {sealed} else '{UNFINISHED}' end"


def _entry(first: str) -> str:
    protocol = _field(first, "protocol", "")
    about = f"case {protocol} when '{WALK}' then {_field(first, 'input.run', '')} end"
    return f"{first}.run, {first}.time, {protocol}, {about}"


_INDEX_COLUMNS = "run text primary key, started text, protocol text, about text, outcome text"
_FOLD = (
    f"insert into run_index select {_entry('a')}, (select {_outcome('z')} from events as z"
    " where z.run = a.run order by seq desc limit 1) from events as a where seq = 0"
)

# The list of runs is derived. A ledger that lacks its table or its trigger gets them anew.
BUILD_INDEX = (
    "drop trigger if exists run_index_follows",
    "drop table if exists run_index",
    f"create table run_index ({_INDEX_COLUMNS}) without rowid",
    _FOLD,
    *LIST_INDEXES,
    "create trigger run_index_follows after insert on events"
    " when new.seq = 0 or new.type in ('sealed', 'pass_started') begin"
    f" insert or replace into run_index select {_entry('new')}, '' where new.seq = 0;"
    f" update run_index set outcome = {_outcome('new')} where run = new.run; end",
)
BUILD_INDEX_IN_MEMORY = (f"create temp table run_index ({_INDEX_COLUMNS})", _FOLD)
