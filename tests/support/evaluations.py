"""Labelled cases, and reading an evaluation's scores."""

import json
from pathlib import Path


def jsonl(records, path="cases.jsonl") -> Path:
    Path(path).write_text("".join(json.dumps(record) + "\n" for record in records))
    return Path(path).absolute()


def figures(result: dict, *names) -> dict:
    """Each row's findings, precision and recall, or the named figures."""

    def value(figure):
        return figure["value"] if isinstance(figure, dict) else figure

    names = names or ("findings", "precision", "recall")
    return {row["name"]: tuple(value(row[name]) for name in names) for row in result["scores"]}
