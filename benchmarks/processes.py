"""Measuring whole processes, by the operating system's own accounting."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

from tests.support.reviews import Bench

PYTHON = (sys.executable, "-I")
_RSS_UNIT_BYTES = 1 if sys.platform == "darwin" else 1024


@dataclass(frozen=True)
class Cost:
    seconds: float
    cpu_seconds: float
    peak_megabytes: float


def cost_of(*command: object, cwd: Path, expect: int = 0, **variables: str) -> Cost:
    """The command gets none of the user's keys or settings."""
    with tempfile.TemporaryFile() as errors, tempfile.TemporaryDirectory() as home:
        began = time.perf_counter()
        process = subprocess.Popen(
            [*map(str, command)],
            cwd=cwd,
            env={"PATH": os.environ["PATH"], "HOME": home} | variables,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=errors,
        )
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - began
        process.returncode = code = os.waitstatus_to_exitcode(status)
        if code != expect:
            errors.seek(0)
            raise RuntimeError(f"{command} exited {code}, not {expect}:\n{errors.read().decode()}")
    return Cost(seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * _RSS_UNIT_BYTES / 1e6)


def crossjudge(bench: Bench, *arguments: object, expect: int = 0) -> Cost:
    command = (*PYTHON, "-m", "crossjudge", *bench.arguments(*arguments))
    return cost_of(*command, cwd=bench.repo.path, expect=expect)


def interleaved(commands: Mapping[str, Callable[[], Cost]], runs: int) -> dict[str, list[Cost]]:
    """One round to warm up, then `runs` rounds, every other one in reverse order."""
    costs: dict[str, list[Cost]] = {name: [] for name in commands}
    for number in range(runs + 1):
        for name in list(commands)[:: -1 if number % 2 else 1]:
            costs[name].append(commands[name]())
    return {name: each[1:] for name, each in costs.items()}
