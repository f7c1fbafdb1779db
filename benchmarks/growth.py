"""How CPU time and memory grow with the diff."""

from collections.abc import Iterator
from contextlib import ExitStack
from functools import partial
from pathlib import Path

from benchmarks.figures import Figure, ratio
from benchmarks.large_changes import commit_files, many_files, seat_two_families
from benchmarks.processes import Cost, crossjudge, interleaved
from tests.support.reviews import Bench

# The smallest review stands for start-up.
LINES = {"start-up": 100, "small": 10_000, "large": 100_000}


def measure(folder: Path, runs: int) -> Iterator[Figure]:
    with ExitStack() as stack:
        commands = {}
        for name, lines in LINES.items():
            bench = stack.enter_context(Bench(folder / name))
            commit_files(bench, many_files(lines))
            seat_two_families(bench)
            commands[name] = partial(_review, bench)
        costs = interleaved(commands, runs)

    cpu = {name: [cost.cpu_seconds for cost in each] for name, each in costs.items()}
    yield ratio("CPU time, 100,000 lines against 10,000", cpu["large"], cpu["small"], goal=12)
    large, small = (
        [whole - start for whole, start in zip(cpu[name], cpu["start-up"], strict=True)]
        for name in ("large", "small")
    )
    yield ratio("the same, net of start-up", large, small, goal=None)
    peaks = {name: max(cost.peak_megabytes for cost in each) for name, each in costs.items()}
    detail = f"{peaks['small']:.0f} MB at 10,000 lines, {peaks['start-up']:.0f} MB at 100"
    yield Figure("peak memory, 100,000 lines", peaks["large"], "MB", 1000, detail)


def _review(bench: Bench) -> Cost:
    # A ledger that already held the same texts would spare the review from storing them.
    for file in bench.ledger.parent.glob(f"{bench.ledger.name}*"):
        if file.is_file():
            file.unlink()
    cost = crossjudge(bench, "review", "--force", "--budget", 1000, expect=1)
    for name, calls in bench.calls().items():
        assert calls.count("r1") == calls.count("r2") > 0, "every part must be found and judged"
        bench.servers[name].requests.clear()
    return cost
