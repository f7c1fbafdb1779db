"""`trace` beside `doubleblind trace`: cases right, speed, and growth."""

import json
import random
import re
import subprocess
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

from benchmarks.figures import Figure, ratio
from benchmarks.processes import PYTHON, cost_of, interleaved

OURS = (*PYTHON, "-m", "crossjudge")
# Numbers in the document. The data holds ten times as many values.
SMALL, LARGE = 1_000, 10_000


def measure(folder: Path, runs: int, peer: str | None, cases: Path | None) -> Iterator[Figure]:
    if cases:
        yield from _wrong_cases(folder, cases, peer)
    small, large = _report(folder / "small", SMALL), _report(folder / "large", LARGE)

    def trace(program: Sequence[str], where: Path):
        arguments = ("trace", "report.md", "--data", "results.json")
        return partial(cost_of, *program, *arguments, cwd=where, expect=1)

    commands = {"small": trace(OURS, small), "large": trace(OURS, large)}
    if peer:
        commands["peer"] = trace([peer], small)
    seconds = {
        name: [c.seconds for c in each] for name, each in interleaved(commands, runs).items()
    }
    if peer:
        what = "`trace` against doubleblind, 1,000 numbers and 10,000 values"
        yield ratio(what, seconds["small"], seconds["peer"], goal=0.1)
    yield ratio("`trace`, ten times both", seconds["large"], seconds["small"], goal=12)


def _report(folder: Path, numbers: int) -> Path:
    """Each number is a stored value, rounded, but for one in twenty."""
    chance = random.Random(numbers)
    values = [round(chance.uniform(1, 9_000), 5) for _ in range(numbers * 10)]
    stated = [
        chance.uniform(10_000, 20_000) if n % 20 == 0 else value
        for n, value in enumerate(chance.sample(values, numbers))
    ]
    folder.mkdir()
    (folder / "results.json").write_text(json.dumps({f"m{n}": v for n, v in enumerate(values)}))
    (folder / "report.md").write_text("".join(f"The mean was {v:.3f}.\n\n" for v in stated))
    return folder


def _wrong_cases(folder: Path, path: Path, peer: str | None) -> Iterator[Figure]:
    cases = [json.loads(line) for line in path.read_bytes().splitlines() if line.strip()]
    wrong: dict[str, list[str]] = {"crossjudge": [], "doubleblind": []}
    for number, case in enumerate(cases):
        (where := folder / str(number)).mkdir()
        for name, text in {"doc.md": case["doc"], **case["data"]}.items():
            (where / name).write_bytes(text.encode())
        arguments = ("trace", "doc.md", "--data", *case["data"])
        if not _we_are_right(case, _printed(*OURS, *arguments, "--format", "json", cwd=where)):
            wrong["crossjudge"].append(case["name"])
        if peer and not _peer_is_right(case, _printed(peer, *arguments, "--no-color", cwd=where)):
            wrong["doubleblind"].append(case["name"])
    total = f"of {len(cases)}"
    yield Figure(
        "cases wrong", len(wrong["crossjudge"]), "", 0, " ".join([total, *wrong["crossjudge"]])
    )
    if peer:
        yield Figure("cases wrong, doubleblind", len(wrong["doubleblind"]), "", None, total)


def _printed(*command: str, cwd: Path) -> str:
    return subprocess.run(command, cwd=cwd, capture_output=True, encoding="utf-8").stdout


def _we_are_right(case: dict, printed: str) -> bool:
    numbers = json.loads(printed)["numbers"] if printed else None
    return numbers is not None and all(
        [each["text"] for each in numbers if each["status"] == status] == case[status]
        for status in ("unsupported", "uncheckable")
    )


def _peer_is_right(case: dict, printed: str) -> bool:
    """It spells numbers in its own way, so it need only flag as many."""
    return "Evidence:" in printed and all(
        len(re.findall(rf"^ *{status.upper()} ", printed, re.M)) == len(case[status])
        for status in ("unsupported", "uncheckable")
    )
