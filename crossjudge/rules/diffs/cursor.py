"""A position in a diff's lines."""

from crossjudge.state.errors import UsageError

MAKE_AGAIN = "Make the diff again with `git diff` or `diff -u`, and pass it unedited."


class Cursor:
    def __init__(self, lines: list[str]) -> None:
        self.lines = lines
        self.at = 0

    @property
    def done(self) -> bool:
        return self.at >= len(self.lines)

    def peek(self, ahead: int = 0) -> str:
        """A line read as a header, where a CR means nothing. Empty past the end."""
        index = self.at + ahead
        return self.lines[index].rstrip("\r") if index < len(self.lines) else ""

    def take(self) -> str:
        line = self.peek()
        self.at += 1
        return line

    def since(self, start: int) -> tuple[str, ...]:
        return tuple(self.lines[start : self.at])

    def at_labels(self, ahead: int = 0) -> bool:
        return self.peek(ahead).startswith("--- ") and self.peek(ahead + 1).startswith("+++ ")

    def error(self, problem: str, cure: str = MAKE_AGAIN, *, at: int | None = None) -> UsageError:
        line = (self.at if at is None else at) + 1
        return UsageError(f"Line {line:,} of the diff {problem}.", cure)
