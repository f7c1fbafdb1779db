"""Asking for a plan or a change to be challenged."""

from pathlib import Path

from pydantic import Field

from crossjudge.api.challenge.running import achallenge
from crossjudge.config.submission import Desk, Files, Submission
from crossjudge.state.errors import UsageError
from crossjudge.state.report import Report


class Input(Submission):
    text: str = Field(description="A plan, a design record or a unified diff.")
    files: Files = {}
    cross_check: bool = True
    signatures: str | None = None
    symptoms: str | None = None
    filter_spec: str | None = None

    async def start(self, desk: Desk) -> Report:
        def written(name: str, text: str | None) -> Path | None:
            return None if text is None else desk.file(name, text)

        if self.files and desk.repository:
            raise UsageError("A challenge reads one body of code.", "Give files or a repository.")
        desk.files({f"code/{name}": text for name, text in self.files.items()})
        return await achallenge(
            text=self.text,
            code=desk.scratch / "code" if self.files else None,
            cross_check=self.cross_check,
            signatures=written("signatures", self.signatures),
            symptoms=written("symptoms", self.symptoms),
            filter_spec=written("grammar", self.filter_spec),
            **desk.options,
        )
