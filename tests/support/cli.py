"""Running the real command line, in this process or in one of its own."""

import contextlib
import io
import json
import os
import subprocess
import sys
from dataclasses import dataclass
from unittest import mock

from crossjudge.cli.main import run

COMMAND = (sys.executable, "-m", "crossjudge")


@dataclass(frozen=True)
class Ran:
    code: int
    out: str
    err: str

    @property
    def json(self):
        assert self.out, f"exit {self.code} with nothing on stdout:\n{self.err}"
        return json.loads(self.out)

    @property
    def codes(self) -> list[str]:
        """The codes of a JSON report's warnings."""
        return [warning["code"] for warning in self.json["warnings"]]


def crossjudge(*arguments, stdin: bytes = b"", cwd=None) -> Ran:
    """In this process, which spares each test the seconds that LiteLLM takes to load."""
    out, err = io.TextIOWrapper(io.BytesIO(), "utf-8"), io.StringIO()
    with (
        contextlib.chdir(cwd or "."),
        contextlib.redirect_stdout(out),
        contextlib.redirect_stderr(err),
        mock.patch("sys.stdin", io.TextIOWrapper(io.BytesIO(stdin))),
        mock.patch.dict(os.environ, CROSSJUDGE_DEBUG="1"),
    ):
        code = run([str(argument) for argument in arguments])
    out.flush()
    return Ran(code, out.buffer.getvalue().decode(), err.getvalue())


def crossjudge_process(*arguments, stdin: bytes = b"", cwd=None, timeout=120) -> Ran:
    done = subprocess.run(
        [*COMMAND, *map(str, arguments)], input=stdin, cwd=cwd, capture_output=True, timeout=timeout
    )
    return Ran(done.returncode, done.stdout.decode(), done.stderr.decode())
