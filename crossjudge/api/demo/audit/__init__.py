from pathlib import Path
from typing import Any

from crossjudge.api.auditing import audit
from crossjudge.state.report import Report


def start(folder: Path, **options: Any) -> Report:
    return audit(folder / "report.md", data=[folder / "results.csv"], author="first", **options)
