"""Asking for a report to be audited. Figures and `derive` would run code, so neither is offered."""

from pydantic import Field

from crossjudge.api.auditing import aaudit
from crossjudge.config.submission import Desk, Files, Submission
from crossjudge.state.report import Report


class Input(Submission):
    text: str = Field(description="The document.")
    name: str = Field(default="report.md", description="Its suffix gives the document's format.")
    data: Files = {}
    allow: str | None = Field(default=None, description="The text of an allow file.")
    brief: str | None = Field(default=None, description="The text of the reader's brief.")
    author: str | None = Field(default=None, max_length=200)
    strict: bool = False
    vague: bool = True

    async def start(self, desk: Desk) -> Report:
        return await aaudit(
            desk.file(self.name, self.text),
            data=desk.files(self.data),
            allow=None if self.allow is None else desk.file("crossjudge-allow.txt", self.allow),
            brief=None if self.brief is None else desk.file("crossjudge-brief.md", self.brief),
            author=self.author,
            strict=self.strict,
            vague=self.vague,
            **desk.among_sent_files(),
        )
