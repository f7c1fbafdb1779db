"""Counts the diffs in a folder whose paths and line counts we read as git does.

Usage: python benchmarks/diff_corpus.py FOLDER

FOLDER/expected.json maps each file's name to its `git apply --numstat`, as a list of
{"path", "added", "removed"}. Git drops a path's first folder even from a diff without the
"a/" and "b/" prefixes, where we keep it, so such files are counted apart.
"""

import argparse
import json
from pathlib import Path
from typing import Any

from crossjudge.state.errors import UsageError
from crossjudge.text.diffs import diff_text, parse_diff


def compare(data: bytes, expected: list[dict[str, Any]]) -> str:
    """Gives "exact", "suffix", or what went wrong."""
    try:
        files = parse_diff(diff_text(data))
    except UsageError as error:
        return f"refused: {error.cause}"
    read = [(file.path, file.added, file.removed) for file in files]
    wanted = [(row["path"], row["added"], row["removed"]) for row in expected]
    if read == wanted:
        return "exact"
    if len(read) == len(wanted) and all(
        f"/{ours[0]}".endswith(f"/{gits[0]}") and ours[1:] == gits[1:]
        for ours, gits in zip(read, wanted, strict=True)
    ):
        return "suffix"
    return f"read {read}, expected {wanted}"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    expected = json.loads((folder / "expected.json").read_bytes())
    results = {name: compare((folder / name).read_bytes(), rows) for name, rows in expected.items()}
    for name, result in results.items():
        if result != "exact":
            print(f"{name}: {result}")
    exact, suffix = (list(results.values()).count(kind) for kind in ("exact", "suffix"))
    print(f"{exact + suffix} of {len(results)} match ({exact} exactly, {suffix} by path suffix)")
    return 0 if exact + suffix == len(results) else 1


if __name__ == "__main__":
    raise SystemExit(main())
