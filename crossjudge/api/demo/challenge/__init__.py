from pathlib import Path
from typing import Any

from crossjudge.api.challenge.running import challenge
from crossjudge.state.report import Report


def start(folder: Path, **options: Any) -> Report:
    return challenge(folder / "plan.md", code=folder / "app", **options)
