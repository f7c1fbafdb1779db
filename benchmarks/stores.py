"""Reading over HTTP from a small ledger and a large one, on SQLite and on PostgreSQL."""

import os
import time
from collections.abc import Iterator
from contextlib import ExitStack
from itertools import cycle
from pathlib import Path

from benchmarks.figures import Figure, ratio
from crossjudge.api.start import demo
from crossjudge.config.ledgers import open_ledger
from crossjudge.ledger.blobs import Raw, pack
from crossjudge.ledger.events import Event, RunStarted, Sealed, data_of
from tests.support.postgres import Cluster, find_binaries
from tests.support.service import Service, serving

STORED = (1_000, 100_000)
_REQUESTS, _BATCH = 20, 500


def measure(folder: Path, runs: int) -> Iterator[Figure]:
    (config := folder / "config.toml").touch()
    yield from _compare("SQLite", [folder / f"{count}.db" for count in STORED], config, runs)
    if not (binaries := find_binaries()):
        raise RuntimeError("PostgreSQL is not installed. Run: bash .ci/install-postgres")
    with Cluster(binaries) as cluster:
        yield from _compare("PostgreSQL", [cluster.new_database() for _ in STORED], config, runs)


def _compare(store: str, ledgers: list, config: Path, rounds: int) -> Iterator[Figure]:
    """Each ledger holds the demo's review, as its oldest run, and filler."""
    with ExitStack() as stack:
        sides = []
        for ledger, count in zip(ledgers, STORED, strict=True):
            run = demo("review", ledger=ledger).run
            pages = _pages(run, middle=_fill(ledger, count - 1))
            sides.append((stack.enter_context(serving(config, ledger)), pages))
        for name in sides[0][1]:
            pairs = [[_seconds(at, pages[name]) for at, pages in sides] for _ in range(rounds + 1)]
            few, many = zip(*pairs[1:], strict=True)
            what = (
                f"{store}: {name}, {_REQUESTS} times, at {STORED[1]:,} runs against {STORED[0]:,}"
            )
            yield ratio(what, many, few, goal=2)


def _pages(run: str, middle: str) -> dict[str, list[str]]:
    return {
        "the list": ["/api/runs"],
        "the list from its middle": [f"/api/runs?cursor={middle}"],
        "the list, filtered to one run": ["/api/runs?protocol=review&outcome=blocked"],
        "a run's page": [
            f"/api/runs/{run}",
            f"/api/viewer/runs/{run}",
            f"/api/runs/{run}/decisions",
        ],
    }


def _fill(location: Path | str, count: int) -> str:
    """Runs of two events and a blob each. Returns the cursor of the one in the middle."""
    kinds = cycle([("review", "pass"), ("claim", "blocked"), ("review", "incomplete")])
    runs = [os.urandom(6).hex() for _ in range(count)]
    with open_ledger(location) as ledger:
        for at in range(0, count, _BATCH):
            events, blobs = [], {}
            for run, (protocol, outcome) in zip(runs[at : at + _BATCH], kinds, strict=False):
                start = RunStarted(1, "0", protocol, 1, "", {}, {"text": Raw(run)})
                first = Event.after(None, run, "run_started", "", pack(data_of(start), blobs))
                sealed = data_of(Sealed(outcome, True, 0, None, ""))
                events += [first, Event.after(first, run, "sealed", "", sealed)]
            ledger.store.append(events, blobs)
        assert sum(ledger.store.counts().values()) == count + 1
        return ledger.store.ends(runs[count // 2]).cursor


def _seconds(service: Service, paths: list[str]) -> float:
    began = time.perf_counter()
    for path in paths * _REQUESTS:
        service.client.get(path).raise_for_status()
    return time.perf_counter() - began
