"""Procrastinate's tables and queries, on the ledger's own connections.

Its stock connector commits in a second round trip, so a worker that froze between the two would
keep a job locked. It also waits out a time limit where the ledger says at once what is wrong.
"""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import psycopg
from procrastinate.connector import BaseAsyncConnector
from procrastinate.exceptions import UniqueViolation
from procrastinate.schema import SchemaManager
from psycopg.types.json import Jsonb

from crossjudge.ledger.postgres.database import Database, changing_schema
from crossjudge.state.errors import LedgerError

# Procrastinate keeps no note of the last migration that it has had, so we keep one on this table.
_MARK = """
    select coalesce(obj_description(oid, 'pg_class'), '') from pg_class
    where oid = to_regclass('procrastinate_jobs')
"""
_OURS = "crossjudge "


def prepare_queue(database: Database) -> None:
    migrations = sorted(Path(SchemaManager.get_migrations_path()).glob("*.sql"))
    newest = _OURS + migrations[-1].name
    if database.rows(_MARK) == [(newest,)]:
        return
    with changing_schema(database) as connection:
        match connection.execute(_MARK).fetchall():
            case [(mark,)] if not mark.startswith(_OURS):
                cause = f"{database.name} holds some other program's Procrastinate queue."
                raise LedgerError(cause, "Give the ledger a database of its own.")
            case [(mark,)] if mark > newest:
                cause = f"A newer Procrastinate made the queue in {database.name}."
                raise LedgerError(cause, "Install the same versions on every machine.")
            case [(mark,)]:
                scripts = [m.read_text("utf-8") for m in migrations if _OURS + m.name > mark]
            case _:
                scripts = [SchemaManager.get_schema()]
        for script in (*scripts, f"comment on table procrastinate_jobs is '{newest}'"):
            connection.execute(script)


class Connector(BaseAsyncConnector):
    def __init__(self, database: Database) -> None:
        self._database = database
        # Its own, so that a heartbeat never waits behind a run's slow work.
        self._threads = ThreadPoolExecutor(2, thread_name_prefix="queue")

    def close(self) -> None:
        self._threads.shutdown()

    async def execute_query_all_async(self, query: str, **arguments: Any) -> list[dict[str, Any]]:
        adapted = {name: _adapted(value) for name, value in arguments.items()}
        try:
            return await asyncio.get_running_loop().run_in_executor(
                self._threads, self._database.records, query, adapted
            )
        except LedgerError as error:
            if isinstance(cause := error.__cause__, psycopg.errors.UniqueViolation):
                name = cause.diag.constraint_name
                raise UniqueViolation(constraint_name=name, queueing_lock=None) from None
            raise

    async def execute_query_one_async(self, query: str, **arguments: Any) -> dict[str, Any]:
        return (await self.execute_query_all_async(query, **arguments))[0]

    async def execute_query_async(self, query: str, **arguments: Any) -> None:
        await self.execute_query_all_async(query, **arguments)


def _adapted(value: Any) -> Any:
    if isinstance(value, dict):
        return Jsonb(value)
    if isinstance(value, list | tuple):
        return (list if isinstance(value, list) else tuple)(map(_adapted, value))
    return value
