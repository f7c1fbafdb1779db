"""Runs benchmarks, and prints each figure beside its goal."""

import argparse
import os
import platform
import sys
import tempfile
from pathlib import Path

from benchmarks import growth, overhead, reuse, startup
from benchmarks.figures import table

BENCHMARKS = {
    "overhead": overhead.measure,
    "startup": startup.measure,
    "growth": growth.measure,
    "reuse": reuse.measure,
}


def main() -> int:
    parser = argparse.ArgumentParser(prog="python3 run.py bench", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"any of {', '.join(BENCHMARKS)}")
    parser.add_argument("--runs", type=int, default=5, help="runs of each command (default 5)")
    options = parser.parse_args()
    if unknown := [name for name in options.names if name not in BENCHMARKS]:
        parser.error(f"there is no benchmark {unknown[0]}; choose from {', '.join(BENCHMARKS)}")
    if options.runs < 1:
        parser.error("--runs must be at least 1")
    if not hasattr(os, "wait4"):
        parser.error("the benchmarks need Linux or macOS")

    load = os.getloadavg()[0]
    figures = []
    for name in options.names or BENCHMARKS:
        print(f"Measuring {name}", file=sys.stderr)
        with tempfile.TemporaryDirectory() as folder:
            figures += [(name, each) for each in BENCHMARKS[name](Path(folder), options.runs)]
    print(
        f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores,"
        f" Python {platform.python_version()}, load {load:.1f} at the start\n"
    )
    print(table(figures))
    return 1 if any(figure.missed for _, figure in figures) else 0


sys.exit(main())
