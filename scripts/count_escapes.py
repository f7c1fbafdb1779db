"""Prints the counts of docs/escapes.jsonl, by the layer that missed each defect."""

import json
from collections import Counter
from pathlib import Path

RECORD = Path(__file__).parents[1] / "docs" / "escapes.jsonl"
LAYERS = ("trace", "render", "read", "lint", "tests")


def table() -> str:
    escapes = [json.loads(line) for line in RECORD.read_bytes().splitlines()]
    counts = dict.fromkeys(LAYERS, 0) | Counter(each["missed_by"] for each in escapes)
    rows = "".join(f"| `{layer}` | {count} |\n" for layer, count in counts.items())
    return f"| Missed by | Defects |\n|---|---|\n{rows}"


if __name__ == "__main__":
    print(table(), end="")
