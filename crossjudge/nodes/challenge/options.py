"""What a caller can ask of a challenge."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass

from crossjudge.config.options import RunOptions
from crossjudge.ledger.lookup import Location


@dataclass(frozen=True)
class ChallengeOptions(RunOptions):
    """Each is the command line's option of the same name."""

    # A file. A string that is a sentence or more, and names no file, is the text itself.
    target: Location | None = None
    _: KW_ONLY
    # In place of `target`: the text, whatever it looks like.
    text: str | None = None
    cross_check: bool = True
    signatures: Location | None = None
    symptoms: Location | None = None
    filter_spec: Location | None = None
    # A command line, which is split but given to no shell, or its words.
    classifier: str | Sequence[str] | None = None
    generator: str | Sequence[str] | None = None
    code: Location | None = None
