"""Counts the briefs in which `lint` finds exactly the mechanisms that they are labelled with.

Usage: python benchmarks/lint_cases.py CASES [--peer PROGRAM]

CASES holds JSON Lines of {"text", "mechanisms"}. PROGRAM is another linter, run as
`PROGRAM lint FILE`; a mechanism counts as found if it exits 1 and prints the mechanism's name.
"""

import argparse
import json
import subprocess
from collections.abc import Callable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, get_args

from crossjudge.doccheck.briefs.matcher import lint_text
from crossjudge.state.doccheck import Mechanism


def ours(text: str) -> set[str]:
    return {phrase.mechanism for phrase in lint_text(text)}


def theirs(program: str, text: str) -> set[str]:
    with TemporaryDirectory() as folder:
        brief = Path(folder, "brief.md")
        brief.write_text(text, encoding="utf-8")
        done = subprocess.run([program, "lint", brief], capture_output=True, text=True)
    return {name for name in get_args(Mechanism) if done.returncode == 1 and name in done.stdout}


def score(name: str, linter: Callable[[str], set[str]], cases: list[dict[str, Any]]) -> float:
    results = [(case["text"], set(case["mechanisms"]), linter(case["text"])) for case in cases]
    for text, wanted, found in results:
        if found != wanted and linter is ours:
            print(f"{text!r}: found {sorted(found)}, labelled {sorted(wanted)}")
    right = sum(found == wanted for _, wanted, found in results)
    leading = [bool(found) for _, wanted, found in results if wanted]
    innocent = [bool(found) for _, wanted, found in results if not wanted]
    print(
        f"{name}: {right} of {len(cases)} exactly right; {sum(leading)} of {len(leading)} leading"
        f" briefs flagged; {sum(innocent)} of {len(innocent)} innocent ones flagged"
    )
    return right / len(cases)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", type=Path)
    parser.add_argument("--peer", metavar="PROGRAM")
    arguments = parser.parse_args()
    cases = [json.loads(line) for line in arguments.cases.read_bytes().splitlines() if line.strip()]
    share = score("crossjudge", ours, cases)
    if arguments.peer:
        score(Path(arguments.peer).name, partial(theirs, arguments.peer), cases)
    return 0 if share >= 0.95 else 1


if __name__ == "__main__":
    raise SystemExit(main())
