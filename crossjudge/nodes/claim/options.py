"""What a caller can ask of a claim run."""

from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import Literal

from crossjudge.config.options import RunOptions
from crossjudge.ledger.lookup import Location


@dataclass(frozen=True)
class ClaimOptions(RunOptions):
    text: str | None = None
    _: KW_ONLY
    file: Location | None = None
    mode: Literal["quick", "full", "direct"] | None = None
    evidence: Sequence[Location] = ()
    observed: Sequence[Location] = ()
    lens: str | None = None
    # More of each, as text by file name.
    evidence_texts: Mapping[str, str] = field(default_factory=dict)
    observed_texts: Mapping[str, str] = field(default_factory=dict)
