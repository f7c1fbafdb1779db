"""What a caller can ask of an evaluation."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from pathlib import Path
from typing import get_args

from crossjudge.config.options import RunOptions
from crossjudge.evaluation.models import Matcher
from crossjudge.ledger.lookup import Location
from crossjudge.state.errors import UsageError

_MOST = {"history": 1_000, "repeat": 100, "jobs": 64}


@dataclass(frozen=True)
class EvalOptions(RunOptions):
    """Each is the command line's option of the same name."""

    # JSON Lines: cases to review, or a recorded panel.
    file: Location | None = None
    _: KW_ONLY
    history: int | None = None
    commits: Sequence[str] = ()
    controls: bool = False
    repeat: int = 1
    reviewers: Sequence[str] = ()
    matcher: Matcher | None = None
    jobs: int = 4
    force: bool = False

    def __post_init__(self) -> None:
        super().__post_init__()
        if (self.file is not None) + (self.history is not None) + bool(self.commits) != 1:
            raise UsageError("Give one source of cases.", "Name a file, --history N or --commit.")
        if self.controls and self.file is not None:
            raise UsageError("--controls needs history.", "In a file, a control has no defects.")
        if self.until is not None:
            raise UsageError("An evaluation needs whole reviews.", "Leave out `until`.")
        if self.matcher not in (None, *get_args(Matcher)):
            raise UsageError("There is no such matcher.", "Choose tokens or same-as.")
        for name, most in _MOST.items():
            if (value := getattr(self, name)) is not None and not 1 <= value <= most:
                raise UsageError(f"--{name} is out of range.", f"Give 1 to {most:,}.")

    @property
    def folder(self) -> Path:
        return Path(self.repo or Path.cwd())
