"""What a caller can ask of an evaluation."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from pathlib import Path
from typing import Annotated, Literal, get_args

from crossjudge.config.options import Location, Opt, RunOptions
from crossjudge.state.errors import UsageError

Matcher = Literal["tokens", "same-as"]

_MOST = {"history": 1_000, "repeat": 100, "jobs": 64}


@dataclass(frozen=True)
class EvalOptions(RunOptions):
    file: Annotated[
        Location | None,
        Opt("JSON Lines: labelled cases, or a recorded panel.", "FILE", argument="optional"),
    ] = None
    _: KW_ONLY
    history: Annotated[int | None, Opt("Reverse this repository's newest N small fixes.", "N")] = (
        None
    )
    commits: Annotated[
        Sequence[str], Opt("Reverse this fix. Repeatable.", "REF", flag="--commit")
    ] = ()
    controls: Annotated[bool, Opt("Also review each fix itself, as a case with no defect.")] = False
    repeat: Annotated[int, Opt("Review each case N times.", "N")] = 1
    reviewers: Annotated[
        Sequence[str],
        Opt("Score these of a recorded panel. Repeatable.", "NAME", flag="--reviewer"),
    ] = ()
    matcher: Annotated[
        Matcher | None, Opt("What merges findings. By default, tokens for other tools' panels.")
    ] = None
    jobs: Annotated[int, Opt("Reviews to run at once.", "N")] = 4
    force: Annotated[bool, Opt("Review diffs past the size limit.")] = False
    budget: Annotated[
        str | float | None,
        Opt("The most for all cases, earlier tries included. By default 10.", "USD"),
    ] = None
    # It is refused, so it has no flag.
    until: str | None = None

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
