"""What a review costs beyond its calls, against a bare script that makes the same ones."""

from collections.abc import Iterator
from pathlib import Path

from benchmarks.figures import Figure, ratio
from benchmarks.processes import PYTHON, cost_of, crossjudge, interleaved
from tests.support.models import Answer, Request
from tests.support.reviews import Bench, finding, reviewer

CALL_SECONDS = 2


def slow_reviewer(request: Request) -> Answer:
    return Answer(reviewer([finding()])(request), delay=CALL_SECONDS)


def measure(folder: Path, runs: int) -> Iterator[Figure]:
    with Bench(folder) as bench:
        bench.pair(slow_reviewer, slow_reviewer)
        seats = [seat[key] for seat in bench.seats.values() for key in ("model", "api_base")]
        script = Path(__file__).with_name("bare_review.py")
        commands = {
            "review": lambda: crossjudge(bench, "review", expect=1),
            "bare": lambda: cost_of(*PYTHON, script, *seats, cwd=bench.repo.path),
        }
        costs = interleaved(commands, runs)
        for calls in bench.calls().values():
            assert calls == ["r1", "r2"] * len(commands) * (runs + 1), calls
    ours, bare = ([cost.seconds for cost in costs[name]] for name in commands)
    yield ratio("`review` against the bare script", ours, bare, goal=0.8)
