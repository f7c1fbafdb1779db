"""What can go wrong with a forge."""

from crossjudge.state.errors import CrossjudgeError, UsageError

FETCH_COMMITS = (
    "Fetch the pull request's commits (in CI, with the whole history) and run in that clone."
)


class ForgeError(UsageError):
    """A request that failed. It has a status only if asking again later would not help."""

    def __init__(self, cause: str, cure: str, status: int | None = None, said: str = "") -> None:
        super().__init__(cause, cure)
        self.status = status
        # The forge's own words, in lower case.
        self.said = said.lower()


class MisplacedError(ForgeError):
    """The forge refused where a comment was to go, and created nothing."""


class OversizeError(ForgeError):
    """A reply is larger than we are willing to hold."""


class PostError(CrossjudgeError):
    """The review is not, or not wholly, on the pull request. Posting again is safe."""
