"""The operator's log."""

import logging
import os

from crossjudge.state.errors import CrossjudgeError
from crossjudge.text.secrets import mask, secret_values

log = logging.getLogger("crossjudge.service")

_LONGEST_MESSAGE = 2_000


def masked(text: str) -> str:
    return mask(text, secret_values(os.environ)).text[:_LONGEST_MESSAGE]


def describe(error: BaseException) -> str:
    """One line. A traceback could hold a secret."""
    said = str(error) if isinstance(error, CrossjudgeError) else f"{type(error).__name__}: {error}"
    return " ".join(masked(said).split())
