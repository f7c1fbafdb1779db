"""What a caller can ask of a blindspot run."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any

from crossjudge.config.options import RunOptions
from crossjudge.ledger.lookup import Location
from crossjudge.state.findings import Threshold


@dataclass(frozen=True)
class BlindspotOptions(RunOptions):
    target: Location
    _: KW_ONLY
    # A name, or the path of a SKILL.md or its folder.
    reviewer: Location | None = None
    author: str | None = None
    external: str | None = None
    yes: bool = False
    fail_on: Threshold | None = None
    exclude: Sequence[str] = ()
    # Where the report will go. An earlier one there would tell each auditor what the other said.
    output: Location | None = None
    # The intake's `Chooser`, through which the command line shows its menus.
    chooser: Any = None
