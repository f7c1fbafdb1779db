"""Asking for a blindspot audit of files that the request itself holds."""

from pydantic import Field

from crossjudge.api.blindspot.running import ablindspot
from crossjudge.config.submission import Desk, Files, Submission
from crossjudge.state.errors import UsageError, suggestion
from crossjudge.state.findings import Threshold
from crossjudge.state.report import Report


class Input(Submission):
    files: Files
    reviewer: str | None = Field(
        default=None, max_length=200, description="A built-in or configured reviewer's name."
    )
    yes: bool = Field(default=False, description="Take the suggested reviewer.")
    author: str | None = Field(
        default=None, max_length=200, description="Who wrote the files: a model, or human."
    )
    external: str | None = Field(default=None, max_length=200, description="A seat's name.")
    fail_on: Threshold | None = None

    async def start(self, desk: Desk) -> Report:
        # Any other name would be taken for a model or an agent.
        if self.external is not None and self.external not in desk.config.seats:
            cure = suggestion(self.external, desk.config.seats)
            raise UsageError(f"There is no seat '{self.external}'.", cure)
        if not (paths := desk.files(self.files)):
            raise UsageError("There is nothing to audit.", "Send the text in `files`.")
        target = paths[0].relative_to(desk.scratch) if len(paths) == 1 else "."
        choices = self.model_dump(exclude={"files"})
        return await ablindspot(target, **choices, **desk.among_sent_files())
