"""Tries each limit of size and nesting on the real command, under a cap on memory and time."""

import argparse
import os
import re
import resource
import signal
import subprocess
import sys
import tempfile
import threading
from dataclasses import dataclass
from pathlib import Path

from benchmarks.limits_cases import ATTEMPTS, REFUSED, Attempt
from benchmarks.processes import PYTHON

MEMORY_BYTES = 4 * 10**9
RESULT_SECONDS = 120
REFUSAL_SECONDS = 20
# CPU time is what is capped, since a busy machine does not change it. This catches a hang.
_PATIENCE = 5


@dataclass(frozen=True)
class Ended:
    code: int
    printed: str
    cpu_seconds: float
    peak_megabytes: float


def run_capped(arguments: list[str], folder: Path, seconds: int) -> Ended:
    def cap() -> None:
        resource.setrlimit(resource.RLIMIT_AS, (MEMORY_BYTES, MEMORY_BYTES))
        resource.setrlimit(resource.RLIMIT_CPU, (seconds, seconds))

    with tempfile.TemporaryFile() as printed:
        process = subprocess.Popen(
            [*PYTHON, "-m", "crossjudge", *arguments],
            cwd=folder,
            env={"PATH": os.environ["PATH"], "HOME": str(folder)},
            stdin=subprocess.DEVNULL,
            stdout=printed,
            stderr=printed,
            preexec_fn=cap,
        )
        alarm = threading.Timer(seconds * _PATIENCE, os.kill, (process.pid, signal.SIGKILL))
        alarm.start()
        try:
            _, status, usage = os.wait4(process.pid, 0)
        finally:
            alarm.cancel()
            alarm.join()
        process.returncode = os.waitstatus_to_exitcode(status)
        printed.seek(0)
        text = " ".join(printed.read(100_000).decode(errors="replace").split())
    return Ended(process.returncode, text, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1e3)


def fault_of(attempt: Attempt, ended: Ended) -> str | None:
    if ended.code < 0:
        killed = ended.code == -signal.SIGKILL
        return "out of time" if killed else f"ended by {signal.Signals(-ended.code).name}"
    if ended.code not in attempt.exits or "Traceback (most" in ended.printed:
        return f"exit {ended.code}: {ended.printed[-200:]}"
    if attempt.words not in ended.printed:
        return f"does not say '{attempt.words}': {ended.printed[-200:]}"
    return None


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.limits", description=__doc__)
    parser.add_argument("only", nargs="?", default="", metavar="REGEX", help="the rows to try")
    parser.add_argument("--seconds", type=int, default=RESULT_SECONDS, help="CPU time for a result")
    options = parser.parse_args()
    if sys.platform != "linux":
        parser.error("only Linux enforces the cap on memory")
    if not (chosen := [each for each in ATTEMPTS if re.search(options.only, each.name)]):
        parser.error(f"no row matches {options.only}")
    width = max(len(each.name) for each in chosen)
    print(f"| {'input':{width}} | exit | CPU s | peak MB | verdict |\n|---|--:|--:|--:|---|")
    failures = 0
    for attempt in chosen:
        seconds = REFUSAL_SECONDS if attempt.exits == REFUSED else options.seconds
        with tempfile.TemporaryDirectory() as folder:
            ended = run_capped(attempt.prepare(Path(folder)), Path(folder), seconds)
        fault = fault_of(attempt, ended)
        failures += bool(fault)
        cost = f"{ended.code:4} | {ended.cpu_seconds:5.1f} | {ended.peak_megabytes:7.0f}"
        verdict = f"FAILED: {fault}" if fault else "ok"
        print(f"| {attempt.name:{width}} | {cost} | {verdict} |", flush=True)
    print(f"\n{len(chosen) - failures} of {len(chosen)} behaved as stated.")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
