"""An input holds content and choices. It never names a command, an endpoint, a model or a path."""

import re
from abc import abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from pydantic import Field

from crossjudge.api.repositories import Repository
from crossjudge.rules.text import well_formed
from crossjudge.state.base import Frozen, Json
from crossjudge.state.config import Config
from crossjudge.state.errors import UsageError
from crossjudge.state.report import Report

Files = Annotated[dict[str, str], Field(max_length=200, description="Text, by file name.")]

# No part starts with a dot or a dash, so a name stays in its folder and is never an option.
_NAME = re.compile(r"\w[\w .+-]{0,99}(?:/\w[\w .+-]{0,99}){0,9}")


@dataclass(frozen=True)
class Desk:
    """What the operator gives one request."""

    config: Config
    repository: Repository | None
    # Empty, and gone once the run is recorded.
    scratch: Path
    # The keywords of RunOptions.
    options: Json

    def file(self, name: str, text: str) -> Path:
        path = self.scratch / file_name(name)
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            with path.open("xb") as file:
                file.write(well_formed(text).encode())
        except OSError:
            raise _bad_name(name) from None
        return path

    def files(self, texts: Mapping[str, str]) -> list[Path]:
        return [self.file(name, text) for name, text in texts.items()]

    def among_sent_files(self) -> Json:
        """`options` for a run that needs nothing else, so that files keep their sender's names."""
        if self.repository:
            cure = "Leave out `repository`, and send its files as text."
            raise UsageError("This request reads no repository.", cure)
        return self.options | {"repo": self.scratch}


class Submission(Frozen):
    @abstractmethod
    async def start(self, desk: Desk) -> Report:
        """Calls the protocol's own function, with `desk.options`."""


def file_name(name: str) -> str:
    if not _NAME.fullmatch(name):
        raise _bad_name(name)
    return name


def _bad_name(name: str) -> UsageError:
    cure = "Use letters, digits, spaces and . _ + -, with / between folders, and each name once."
    return UsageError(f"{name[:100]!r} cannot be the name of a file.", cure)
