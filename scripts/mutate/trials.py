"""Two pytest plugins: one notes what each test runs, and one tries mutants against those tests."""

import gc
import os
import resource
import shutil
import signal
import time
from collections import Counter, defaultdict
from contextlib import suppress
from pathlib import Path

import coverage
import pytest
from _pytest.runner import runtestprotocol

from scripts.mutate.mutants import Mutant, put_in_place

ROOT = Path.cwd()
MEMORY_BYTES = 4 * 2**30


class Mapper:
    def __init__(self, tests: dict) -> None:
        self.tests = tests
        self._passed: dict[str, float] = {}
        self._failed: set[str] = set()
        package = [f"{ROOT}/crossjudge/*"]
        self._coverage = coverage.Coverage(data_file=None, include=package, config_file=False)

    def pytest_collection_finish(self) -> None:
        self._coverage.start()

    def pytest_runtest_logstart(self, nodeid) -> None:
        self._coverage.switch_context(nodeid)

    def pytest_runtest_logreport(self, report) -> None:
        self._passed[report.nodeid] = self._passed.get(report.nodeid, 0) + report.duration
        if not report.passed:
            self._failed.add(report.nodeid)

    def pytest_sessionfinish(self) -> None:
        self._coverage.stop()
        data = self._coverage.get_data()
        lines = defaultdict(lambda: defaultdict(list))
        for file in data.measured_files():
            for line, ids in data.contexts_by_lineno(file).items():
                for id in ids:
                    lines[id][Path(file).relative_to(ROOT).as_posix()].append(line)
        for id in self._passed.keys() - self._failed:
            self.tests[id] = {"seconds": self._passed[id], "lines": lines[id]}


class Trials:
    def __init__(self, mutants: list[Mutant], tests: dict, seconds: float) -> None:
        self._mutants = [mutant for mutant in mutants if not mutant.killed_by]
        self._tests = tests
        self._seconds = seconds
        self._covering = defaultdict(set)
        self._kills = defaultdict(Counter)
        self._in_fork = False
        for mutant in mutants:
            self._note_kill(mutant)

    def pytest_runtestloop(self, session) -> bool:
        self._items = {item.nodeid: item for item in session.items if item.nodeid in self._tests}
        for id in self._items:
            for path, lines in self._tests[id]["lines"].items():
                for line in lines:
                    self._covering[path, line].add(id)
        self._warm_up()
        scratch = session.config._tmp_path_factory.getbasetemp()
        started = time.monotonic()
        for number, mutant in enumerate(self._mutants, 1):
            if ids := self._choose(mutant):
                self._try(mutant, ids)
            for folder in scratch.iterdir():
                shutil.rmtree(folder, ignore_errors=True)
            if number % 100 == 0:
                print(f"{number} of {len(self._mutants)} in {time.monotonic() - started:.0f} s")
        return True

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_makereport(self, call) -> None:
        if self._in_fork and call.excinfo:
            os._exit(1)

    def _warm_up(self) -> None:
        """Each file's test with the most lines loads LiteLLM and the like, once for all forks."""
        by_reach = sorted(self._items, key=lambda id: len(self._tests[id]["lines"]))
        for id in {id.split("::")[0]: id for id in by_reach if self._cost(id) < 1}.values():
            runtestprotocol(self._items[id], log=False)
        gc.freeze()

    def _choose(self, mutant: Mutant) -> list[str]:
        """Tests that killed its neighbours, then one case of each test, the quickest first."""
        ids = set().union(*(self._covering[mutant.path, line] for line in mutant.lines))
        kills, cases, rank = self._kills[mutant.path, mutant.function], Counter(), {}
        for id in sorted(ids - set(mutant.passed), key=lambda id: (self._cost(id), id)):
            cases[id.split("[")[0]] += 1
            rank[id] = self._cost(id) * cases[id.split("[")[0]] ** 0.5 / (1 + 20 * kills[id])
        chosen, left = [], self._seconds
        for id in sorted(rank, key=rank.get):
            if left <= 0:
                break
            chosen.append(id)
            left -= self._cost(id)
        return chosen

    def _try(self, mutant: Mutant, ids: list[str]) -> None:
        failed = self._first_failure(mutant, ids)
        mutant.passed += ids[: ids.index(failed)] if failed else ids
        is_proven = any(failed in kills for kills in self._kills.values())
        if failed and not is_proven and self._first_failure(None, [failed]):
            print(f"{failed} fails in a fork with no mutant, so it is left out")
            for covering in self._covering.values():
                covering.discard(failed)
            self._try(mutant, self._choose(mutant))
        else:
            mutant.killed_by = failed
            self._note_kill(mutant)

    def _first_failure(self, mutant: Mutant | None, ids: list[str]) -> str | None:
        """A test that hangs, or a mutant that cannot be loaded, counts as a failure."""
        reading, writing = os.pipe()
        if (child := os.fork()) == 0:
            try:
                self._run_in_fork(mutant, ids, writing)
            finally:
                os._exit(1)
        os.close(writing)
        os.waitid(os.P_PID, child, os.WEXITED | os.WNOWAIT)
        with suppress(ProcessLookupError):
            os.killpg(child, signal.SIGKILL)
        os.waitpid(child, 0)
        passed = len(os.read(reading, len(ids) + 1))
        os.close(reading)
        return ids[passed] if passed < len(ids) else None

    def _run_in_fork(self, mutant: Mutant | None, ids: list[str], passes: int) -> None:
        self._in_fork = True
        os.setsid()
        resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_BYTES, MEMORY_BYTES))
        if mutant:
            put_in_place(mutant)
        for id, following in zip(ids, [*ids[1:], None], strict=True):
            signal.setitimer(signal.ITIMER_REAL, 3 + 5 * self._cost(id))
            runtestprotocol(self._items[id], log=False, nextitem=self._items.get(following))
            os.write(passes, b".")

    def _note_kill(self, mutant: Mutant) -> None:
        if mutant.killed_by:
            self._kills[mutant.path, mutant.function][mutant.killed_by] += 1

    def _cost(self, id: str) -> float:
        return self._tests[id]["seconds"]
