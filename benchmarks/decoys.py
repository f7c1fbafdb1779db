"""Makes three decoys from each of a repository's latest commits, and checks that they are false.

Usage: python -m benchmarks.decoys REPOSITORY GLOB [--show]

The check is the tests' reader, which shares no code with the product. --show prints each decoy.
"""

import argparse
import subprocess
from collections import Counter

from crossjudge.nodes.review.decoys import decoys_for
from crossjudge.state.findings import Draft
from crossjudge.text.diffs import parse_diff
from crossjudge.text.splitting import split_diff
from tests.nodes.review.decoys.judge import is_true

COMMITS, WANTED = 100, 3
MODEL = Draft(
    path="",
    line=0,
    severity="important",
    category="bug",
    title="`average` divides by zero for an empty cart",
    rationale="The guard for an empty list is gone, so `len(items)` can be 0. The cart page calls"
    " `average([])` on each first visit, and now fails with an unhandled `ZeroDivisionError`.",
    quote="return total(items) / len(items)",
)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repository")
    parser.add_argument("glob")
    parser.add_argument("--show", action="store_true")
    options = parser.parse_args()
    log = ("log", "--no-merges", f"-n{COMMITS}", "-p", "--format=%x00%H", "--", options.glob)
    history = subprocess.check_output(["git", "-C", options.repository, *log])
    counts: Counter[str] = Counter()
    for commit in history.decode(errors="replace").split("\0")[1:]:
        seed, _, diff = commit.partition("\n\n")
        files = parse_diff(diff)
        part = split_diff(diff, files, len(diff) + 1000).parts[0]
        decoys = decoys_for(seed, "judge", part, {f.path: [f] for f in files}, [MODEL], WANTED)
        counts.update(commits=1, with_any=len(decoys) > 0, with_all=len(decoys) == WANTED)
        for decoy in decoys.values():
            refuted = is_true(decoy.draft.model_dump(), diff) is False
            counts.update(decoys=1, refuted=refuted)
            if options.show or not refuted:
                print(seed[:8], "refuted" if refuted else "NOT REFUTED", decoy.model_dump_json())
    print(*(f"{name}: {count:d}" for name, count in counts.items()), sep=", ")


if __name__ == "__main__":
    main()
