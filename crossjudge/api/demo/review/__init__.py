from pathlib import Path
from typing import Any

from crossjudge.api.review.running import review
from crossjudge.state.report import Report


def start(folder: Path, **options: Any) -> Report:
    return review(folder / "refunds.diff", fail_on="important", **options)
