"""Making outside text fit for a prompt and for the log."""

import os
import re
from collections.abc import Iterable

from crossjudge.state.claim import EvidenceError
from crossjudge.text.encoding import well_formed
from crossjudge.text.secrets import mask, secret_values

# A terminal's colour codes, and other control characters.
_CONTROLS = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]|[\x00-\x08\x0e-\x1f\x7f]")


class Cleaner:
    """Masks what is shaped like a credential, those in the environment, and `keys`."""

    def __init__(self, keys: Iterable[str] = ()) -> None:
        self._known = [*secret_values(os.environ), *keys]

    def text(self, text: str) -> str:
        return mask(_CONTROLS.sub("", well_formed(text)), self._known).text

    def line(self, text: str, longest: int = 300) -> str:
        """Cutting comes last, lest it split a key."""
        line = " ".join(self.text(text).split())
        return line if len(line) <= longest else line[: longest - 3] + "..."

    def error(self, cause: str, cure: str) -> EvidenceError:
        return EvidenceError(self.line(cause, 600), self.line(cure))
