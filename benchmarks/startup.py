"""Commands that call no model, against importing the libraries that they stand on."""

from collections.abc import Iterator
from pathlib import Path

from benchmarks.figures import Figure, ratio
from benchmarks.processes import PYTHON, cost_of, crossjudge, interleaved
from tests.support.reviews import Bench, finding, reviewer

IMPORTS = "import typer, pydantic, sqlite_utils"
# These are short and so noisy; more runs cost little.
RUNS_FACTOR = 4


def measure(folder: Path, runs: int) -> Iterator[Figure]:
    with Bench(folder) as bench:
        bench.pair(reviewer([finding()]), reviewer([finding()]))
        crossjudge(bench, "review", expect=1)
        commands = {
            "--help": lambda: cost_of(*PYTHON, "-m", "crossjudge", "--help", cwd=folder),
            "runs": lambda: crossjudge(bench, "runs"),
            "imports": lambda: cost_of(*PYTHON, "-c", IMPORTS, cwd=folder),
            "show": lambda: crossjudge(bench, "show", "last"),
            "verify": lambda: crossjudge(bench, "verify", "last"),
        }
        costs = interleaved(commands, runs * RUNS_FACTOR)
    seconds = {name: [cost.seconds for cost in each] for name, each in costs.items()}
    imports = seconds.pop("imports")
    for name, ours in seconds.items():
        yield ratio(f"`{name}` against the imports", ours, imports, goal=2)
