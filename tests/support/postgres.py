"""A throwaway PostgreSQL cluster on loopback. Import both fixtures to use `postgres_url`."""

import os
import pwd
import secrets
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from pathlib import Path

import pytest

from tests.support import ROOT

PASSWORD = "kept-0ut-of-s1ght"
# Where .ci/install-postgres puts it.
_CACHE = Path("/var/cache/crossjudge") if os.geteuid() == 0 else ROOT / ".cache"
_CONDA = _CACHE / "postgres" / "bin"


def find_binaries() -> Path | None:
    debian = sorted(Path("/usr/lib/postgresql").glob("*/bin"), key=lambda p: float(p.parent.name))
    on_path = [Path(found).resolve().parent] if (found := shutil.which("initdb")) else []
    return next((f for f in (*debian[::-1], _CONDA, *on_path) if (f / "initdb").exists()), None)


class Cluster:
    """Its databases belong to an ordinary role, as they would on a managed server."""

    def __init__(self, binaries: Path) -> None:
        self.binaries = binaries
        # Not under pytest's folder, which only its owner can enter.
        self.folder = Path(tempfile.mkdtemp(prefix="crossjudge-postgres-"))
        self._as = {"cwd": self.folder}
        self._server = None
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]

    def __enter__(self) -> "Cluster":
        (self.folder / "password").write_text(PASSWORD)
        if os.geteuid() == 0:
            nobody = pwd.getpwnam("nobody")
            self._as |= {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}
            for path in (self.folder, self.folder / "password"):
                os.chown(path, nobody.pw_uid, nobody.pw_gid)
        options = "-D data -U admin --pwfile password -A scram-sha-256 -E UTF8 --no-locale -N"
        command = [self.binaries / "initdb", *options.split()]
        made = subprocess.run(command, capture_output=True, text=True, **self._as)
        assert made.returncode == 0, made.stderr
        self.start()
        self.administer(f"create role judge login password '{PASSWORD}'")
        self.administer("create database ledger owner judge")
        sql(self.url("ledger", "admin"), "alter schema public owner to judge")
        return self

    def __exit__(self, *_) -> None:
        self.stop()
        shutil.rmtree(self.folder)

    def start(self) -> None:
        import psycopg

        # Tests stop the server, never the machine, so what it has written is safe without fsync.
        options = f"-D data -h 127.0.0.1 -p {self.port} -c unix_socket_directories= -c fsync=off"
        with (self.folder / "log").open("a") as log:
            command = [self.binaries / "postgres", *options.split()]
            self._server = subprocess.Popen(command, stdout=log, stderr=log, **self._as)
        deadline = time.monotonic() + 120
        while True:
            try:
                return self.administer("select 1")
            except psycopg.OperationalError:
                alive = self._server.poll() is None and time.monotonic() < deadline
                assert alive, (self.folder / "log").read_text()
                time.sleep(0.05)

    def stop(self) -> None:
        """As a crash would: no checkpoint, and no goodbye to clients."""
        self._server.send_signal(signal.SIGQUIT)
        self._server.wait(120)

    def url(self, database: str, user: str = "judge") -> str:
        return f"postgresql://{user}:{PASSWORD}@127.0.0.1:{self.port}/{database}"

    def administer(self, statement: str) -> None:
        sql(self.url("postgres", "admin"), statement)

    def new_database(self, options: str = "") -> str:
        name = f"ledger_{secrets.token_hex(4)}"
        self.administer(f"create database {name} owner judge {options}")
        return self.url(name)


def sql(url: str, statement: str, *parameters) -> list:
    import psycopg

    with psycopg.connect(url, autocommit=True) as connection:
        cursor = connection.execute(statement, parameters or None)
        return cursor.fetchall() if cursor.description else []


@pytest.fixture(scope="module")
def cluster():
    missing = pytest.fail if os.environ.get("CI") else pytest.skip
    if not (binaries := find_binaries()):
        missing("PostgreSQL is not installed. Run: bash .ci/install-postgres")
    try:
        import procrastinate  # noqa: F401
    except ImportError:
        missing("The postgres extra is not installed.")
    with Cluster(binaries) as running:
        yield running


@pytest.fixture
def postgres_url(cluster):
    """An empty database. Emptying one is much quicker than making and removing another."""
    sql(url := cluster.url("ledger"), "drop schema public cascade; create schema public")
    return url
