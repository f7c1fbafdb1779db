"""What each agent CLI's adapter is given, and what it must provide."""

import json
import os
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import ClassVar, Literal

from crossjudge.providers.process import Finished
from crossjudge.providers.seats.agents.prompt import Prompt
from crossjudge.providers.seats.agents.workspace import Workspace
from crossjudge.state.base import Json
from crossjudge.state.calls import FailureCode, Reply
from crossjudge.state.seats import Seat

Credential = Literal["headless", "login", "none"]


@dataclass(frozen=True)
class Access:
    """Where a program sends its request, and with which credential."""

    credential: Credential
    # The credential in words, or what is missing.
    detail: str
    base_url: str | None = None
    key_variable: str | None = None
    key: str | None = field(default=None, repr=False)
    # Further variables that this way in needs.
    env: Mapping[str, str] = field(default_factory=dict, repr=False)


@dataclass(frozen=True)
class Job:
    seat: Seat
    executable: Path
    access: Access
    prompt: Prompt
    workspace: Workspace


@dataclass(frozen=True)
class Launch:
    arguments: list[str]
    env: dict[str, str]
    stdin: str


class ProgramError(Exception):
    """The program gave no reply. Its words are not yet masked."""

    def __init__(
        self, said: str, *, status: int | None = None, code: FailureCode | None = None
    ) -> None:
        super().__init__(said)
        self.said, self.status, self.code = said, status, code


class Program(ABC):
    name: ClassVar[str]
    package: ClassVar[str]
    tested_version: ClassVar[str]
    base_url_variable: ClassVar[str]
    how_to_sign_in: ClassVar[str]
    longest_prompt_bytes: ClassVar[int]
    # The keys of a seat's `params` that the program can be given.
    params: ClassVar[tuple[str, ...]] = ()

    @abstractmethod
    def usual_access(self, executable: Path) -> Access:
        """What the program would use if the user ran it. Spends nothing."""

    @abstractmethod
    def prepare(self, job: Job) -> Launch:
        """Writes the program's settings into the workspace. May block."""

    @abstractmethod
    def read(self, job: Job, finished: Finished) -> Reply:
        """Raises ProgramError if no reply came."""

    def has_failed(self, line: bytes) -> bool:
        """Whether this line of output shows that anything further would be wasted."""
        return False

    def base_url(self) -> str | None:
        return os.getenv(self.base_url_variable) or None

    def key_in(self, *variables: str) -> Access | None:
        """Access by the first of these variables that is set."""
        for variable in variables:
            if key := os.getenv(variable, "").strip():
                return Access("headless", f"the key in {variable}", self.base_url(), variable, key)
        return None


def json_lines(output: bytes) -> list[Json]:
    """The objects among the lines. Programs and their wrappers also print notices."""
    objects = []
    for line in output.split(b"\n"):
        try:
            value = json.loads(line.decode(errors="replace"))
        except (ValueError, RecursionError):
            continue
        if isinstance(value, dict):
            objects.append(value)
    return objects


def unexplained(finished: Finished) -> ProgramError:
    """For a program that ended without reporting a result."""
    lines = (finished.stderr or finished.stdout).decode(errors="replace").splitlines()
    telling = [line for line in lines if "error" in line.lower()] or lines
    return ProgramError(f"exit {finished.code} with no result: {' '.join(telling) or '(silent)'}")
