"""Asking for a review."""

from typing import Annotated

from pydantic import Field

from crossjudge.api.review.running import areview
from crossjudge.config.submission import Desk, Submission
from crossjudge.state.errors import UsageError
from crossjudge.state.findings import Threshold
from crossjudge.state.report import Report
from crossjudge.state.review import DecoyCount

Globs = Annotated[tuple[Annotated[str, Field(max_length=200)], ...], Field(max_length=100)]


class Input(Submission):
    diff: str | None = Field(default=None, description="A unified diff.")
    pr: int | None = Field(
        default=None, strict=True, gt=0, lt=10**12, description="In the named repository."
    )
    include: Globs = ()
    exclude: Globs = ()
    fail_on: Threshold | None = None
    decoys: DecoyCount | None = Field(
        default=None, strict=True, description="False findings to mix into each judge's list."
    )

    async def start(self, desk: Desk) -> Report:
        if (self.diff is None) == (self.pr is None):
            raise UsageError("A review needs one subject.", "Give either diff or pr.")
        if self.diff is not None and not self.diff.strip():
            # It would pass, and is more often what a failed `git diff` left in a pipe.
            raise UsageError("The diff is empty.", "Check the command that made it.")
        pull, post = None, False
        if self.pr:
            if not desk.repository:
                raise UsageError("pr needs a repository.", "Name one in `repository`.")
            pull, post = desk.repository.pull_request(self.pr), desk.repository.post
        return await areview(
            self.diff,
            pr=pull,
            post=post,
            include=self.include,
            exclude=self.exclude,
            fail_on=self.fail_on,
            decoys=self.decoys,
            **desk.options,
        )
