"""One `serve` process: many runs at once, and reading from a large ledger."""

import asyncio
import os
import resource
import shutil
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from datetime import datetime
from pathlib import Path

import httpx

from benchmarks.figures import Figure, ratio
from benchmarks.processes import PYTHON
from crossjudge.ledger.events import Event
from crossjudge.ledger.sqlite import SqliteStore
from tests.support.models import Answer
from tests.support.reviews import Bench, finding, reviewer
from tests.support.service import Service, until

AT_ONCE, SEAT_SECONDS = 200, 20
STORED = (1_000, 100_000)
_REQUESTS = 20


def measure(folder: Path, runs: int) -> Iterator[Figure]:
    with Bench(folder) as bench:
        yield from crowded(bench)
        yield from stored(bench, runs)


def crowded(bench: Bench) -> Iterator[Figure]:
    """Two seats find, then judge: four calls in two rounds. A run lasts from request to seal."""
    respond, delay = reviewer([finding()]), 0

    def slowly(request):
        found = respond(request)
        if request.format == "anthropic" and "findings" in found:
            found = {
                "findings": [finding("Count ignored", line=7, quote="item.price * item.count")]
            }
        return Answer(found, delay=delay)

    seats = bench.pair(slowly, slowly, concurrency=AT_ONCE)
    diff = bench.repo.git("diff", bench.base, "HEAD").decode()
    with _serving(bench, bench.ledger) as (service, usage):
        _durations(service, diff, 1)
        delay = SEAT_SECONDS
        (lone,) = _durations(service, diff, 1)
        slowest = max(_durations(service, diff, AT_ONCE))
    assert [len(seat.requests) for seat in seats] == [2 * (AT_ONCE + 2)] * 2
    held = min(seat.peak for seat in seats)
    assert held == AT_ONCE, f"only {held} runs were in flight at once"
    yield ratio(f"slowest of {AT_ONCE} runs at once against a lone run", [slowest], [lone], 1.5)
    (used,) = usage
    detail = f"{used.ru_utime + used.ru_stime:.0f} s of CPU time, start-up included"
    megabytes = used.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6
    yield Figure(f"peak memory, {AT_ONCE} runs at once", megabytes, "MB", 1000, detail)


def stored(bench: Bench, rounds: int) -> Iterator[Figure]:
    """The reviews of `crowded`, then filler runs of two events each. Both servers run at once."""
    bench.seats.clear()
    with closing(SqliteStore(bench.ledger)) as store:
        reviews = store.runs()
    run = reviews[-1].first.run
    pages = {
        "the list": ["/api/runs"],
        "the list, filtered": ["/api/runs?protocol=review&outcome=blocked"],
        "a run's page": [
            f"/api/runs/{run}",
            f"/api/viewer/runs/{run}",
            f"/api/runs/{run}/decisions",
        ],
    }
    with ExitStack() as stack:
        services = []
        for count in STORED:
            ledger = shutil.copytree(bench.ledger.parent, bench.folder / str(count)) / "ledger.db"
            _fill(ledger, count - len(reviews))
            services.append(stack.enter_context(_serving(bench, ledger))[0])
        for name, paths in pages.items():
            pairs = [[_seconds(each, paths) for each in services] for _ in range(rounds + 1)]
            few, many = zip(*pairs[1:], strict=True)
            what = f"{name}, {_REQUESTS} times, at {STORED[1]:,} runs against {STORED[0]:,}"
            yield ratio(what, many, few, goal=2)


@contextmanager
def _serving(bench: Bench, ledger: Path) -> Iterator[tuple[Service, list[resource.struct_rusage]]]:
    """The list gets the process's resource usage once it has ended."""
    arguments = [*bench.arguments("serve", "--port", 0)[:-1], ledger]
    log, usage = bench.folder / f"{ledger.parent.name}.log", []
    with log.open("w") as errors:
        process = subprocess.Popen(
            [*PYTHON, "-m", "crossjudge", *arguments],
            cwd=bench.folder,
            env={"PATH": os.environ["PATH"], "HOME": str(bench.folder)},
            stderr=errors,
        )
    try:
        until(lambda: "Serving on" in log.read_text() or process.poll() is not None)
        assert process.returncode is None, log.read_text()
        yield Service(log.read_text().partition("Serving on ")[2].split()[0]), usage
    finally:
        if process.returncode is None:
            process.terminate()
            _, process.returncode, used = os.wait4(process.pid, 0)
            usage.append(used)


def _durations(service: Service, diff: str, count: int) -> list[float]:
    async def start_all() -> list[httpx.Response]:
        limits = httpx.Limits(max_connections=None, max_keepalive_connections=0)
        async with httpx.AsyncClient(limits=limits, timeout=300, trust_env=False) as client:
            bodies = (
                {"protocol": "review", "input": {"diff": diff + _new_file(os.urandom(8).hex())}}
                for _ in range(count)
            )
            return await asyncio.gather(
                *(client.post(f"{service.url}/api/runs", json=body) for body in bodies)
            )

    began = time.time()
    runs = [answer.raise_for_status().json()["run"] for answer in asyncio.run(start_all())]
    while service.get("/api/runs", outcome="unfinished", limit=1)["runs"]:
        assert time.time() < began + 30 * SEAT_SECONDS, "some runs never ended"
        time.sleep(0.5)
    seals = [[*service.follow(run)][-2]["data"] for run in runs]
    assert all(seal["data"]["complete"] for seal in seals)
    return [datetime.fromisoformat(seal["time"]).timestamp() - began for seal in seals]


def _new_file(name: str) -> str:
    """A hundred lines that no other run has, so that the ledger must store each subject."""
    lines = "".join(f"+{name}_{number} = {number}\n" for number in range(100))
    header = f"diff --git a/{name}.py b/{name}.py\nnew file mode 100644\n"
    return f"{header}--- /dev/null\n+++ b/{name}.py\n@@ -0,0 +1,100 @@\n{lines}"


def _fill(ledger: Path, count: int) -> None:
    with closing(SqliteStore(ledger)) as store:
        for batch in range(0, count, 5_000):
            events = []
            for _ in range(min(5_000, count - batch)):
                run = os.urandom(6).hex()
                first = Event.after(None, run, "run_started", "", {"protocol": "review"})
                events += [first, Event.after(first, run, "sealed", "", {"outcome": "pass"})]
            store.append(events, {})
        assert sum(store.counts().values()) in STORED


def _seconds(service: Service, paths: list[str]) -> float:
    began = time.perf_counter()
    for path in paths * _REQUESTS:
        service.client.get(path).raise_for_status()
    return time.perf_counter() - began
