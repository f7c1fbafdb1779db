"""The tools. Each class is a tool's arguments, and its docstring is what the agent reads.

None has a field for context or reasons, or for a seat, command, approval or threshold.
"""

from abc import abstractmethod
from asyncio import to_thread
from typing import Annotated, ClassVar, Literal

from mcp.types import CallToolResult
from pydantic import Field

import crossjudge
from crossjudge.service.mcp.results import report_result, runs_result, verification_result
from crossjudge.service.mcp.workplace import McpSettings
from crossjudge.state.base import Frozen
from crossjudge.state.rethink import Lane

Name = Annotated[str, Field(min_length=1, max_length=1000, pattern=r"^[^\x00]+$")]
Names = Annotated[list[Name], Field(max_length=100)]
RunId = Annotated[
    str, Field(pattern=r"^(last|[0-9a-f]{1,12})$", description="An id, a prefix of one, or `last`.")
]


class Call(Frozen):
    read_only: ClassVar[bool] = False

    @abstractmethod
    async def perform(self, place: McpSettings) -> CallToolResult: ...


class Review(Call):
    """Have models of several families find defects in a code change blind, then cross-examine
    each other. Give `diff`, or `base` or `staged` to take the change from git. With none, it is
    the branch's pull request or its changes. `git add` new files first."""

    diff: str | None = Field(None, min_length=1, description="A unified diff, and nothing else.")
    base: Name | None = Field(None, description="Review the changes since this branch or commit.")
    staged: bool = Field(False, description="Review what is staged.")
    reuse: bool = Field(False, description="Pay only for what changed since an earlier review.")

    async def perform(self, place: McpSettings) -> CallToolResult:
        return report_result(await crossjudge.areview(**self.model_dump(), **place.for_a_run))


class Claim(Call):
    """Check whether a statement is sound enough to act on. One judge scores it by a rubric and
    another, isolated, looks for evidence."""

    text: str = Field(description="The bare statement, without your reasons or confidence.")
    evidence: Names = Field([], description="Files or folders of sources in the project.")
    mode: Literal["quick", "full", "direct"] | None = Field(
        None,
        description="Best left out. quick: rubric only, which gates nothing; full: against"
        " sources; direct: by commands that the user allows.",
    )

    async def perform(self, place: McpSettings) -> CallToolResult:
        evidence = list(map(place.file, self.evidence))
        return report_result(
            await crossjudge.aclaim(self.text, evidence=evidence, mode=self.mode, **place.for_a_run)
        )


class Rethink(Call):
    """When stuck, ask whether this is the right problem or the right way. The approach is the
    subject here. It advises and gates nothing."""

    text: str = Field(description="The approach.")
    lane: Lane = Field(
        description="premise: question the problem; approach: question the way; fresh: compare"
        " with the answer of a model that sees only `problem`."
    )
    problem: str | None = Field(None, description="The problem alone, with no hint of an answer.")

    async def perform(self, place: McpSettings) -> CallToolResult:
        return report_result(await crossjudge.arethink(**self.model_dump(), **place.for_a_run))


class Challenge(Call):
    """Have a plan or design attacked before you build it. Another model tries to refute each
    attack. Give `file` or `text`."""

    file: Name | None = Field(None, description="The plan's file in the project.")
    text: str | None = Field(None, description="The plan alone, with no case for it.")

    async def perform(self, place: McpSettings) -> CallToolResult:
        target = place.file(self.file) if self.file else None
        return report_result(await crossjudge.achallenge(target, text=self.text, **place.for_a_run))


class Blindspot(Call):
    """Have files that you wrote, such as a skill or an MCP server, audited from inside your
    model's family and from outside it, and the two audits compared."""

    target: Name = Field(description="A file or folder in the project.")
    author: str | None = Field(None, max_length=200, description="The model that wrote it.")

    async def perform(self, place: McpSettings) -> CallToolResult:
        target = place.file(self.target)
        return report_result(
            await crossjudge.ablindspot(target, author=self.author, yes=True, **place.for_a_run)
        )


class Audit(Call):
    """Check a report before it goes out: each number is traced to stored data, and a model with
    no context reads the report against that data."""

    doc: Name = Field(description="The report's file in the project.")
    data: Names = Field([], description="The files or folders that its numbers come from.")

    async def perform(self, place: McpSettings) -> CallToolResult:
        doc, data = place.file(self.doc), list(map(place.file, self.data))
        return report_result(await crossjudge.aaudit(doc, data=data, **place.for_a_run))


class Resume(Call):
    """Continue an incomplete or interrupted run, paying only for what failed or never happened.
    It cannot answer a paused run's questions."""

    run: RunId

    async def perform(self, place: McpSettings) -> CallToolResult:
        return report_result(await crossjudge.aresume(self.run, **place.for_resuming))


class Runs(Call):
    """List recorded runs, newest first."""

    read_only = True
    limit: int = Field(20, ge=1, le=200)

    async def perform(self, place: McpSettings) -> CallToolResult:
        return runs_result(await to_thread(crossjudge.runs, limit=self.limit, ledger=place.ledger))


class Show(Call):
    """Read a run's report again."""

    read_only = True
    run: RunId = "last"

    async def perform(self, place: McpSettings) -> CallToolResult:
        return report_result(await to_thread(crossjudge.show, self.run, ledger=place.ledger))


class Verify(Call):
    """Check that a run's record is unaltered, its seats were blind and its outcome follows from
    their replies. A run that was blocked or incomplete verifies too: read `outcome`."""

    read_only = True
    run: RunId = "last"
    head: str | None = Field(None, description="The `head` of a report that was noted earlier.")

    async def perform(self, place: McpSettings) -> CallToolResult:
        found = await to_thread(crossjudge.verify, self.run, head=self.head, ledger=place.ledger)
        return verification_result(found)


TOOLS: dict[str, type[Call]] = {call.__name__.lower(): call for call in Call.__subclasses__()}
