from pathlib import Path
from typing import Any

from crossjudge.api.blindspot.running import blindspot
from crossjudge.nodes.blindspot.views import BUILT_IN_REVIEWERS
from crossjudge.state.report import Report


def start(folder: Path, **options: Any) -> Report:
    options["seats"] = [*options["seats"], "third"]
    reviewer = BUILT_IN_REVIEWERS / "skill-review"
    return blindspot(folder / "tidy-branches", reviewer=reviewer, author="first", **options)
