"""What the user chose when starting the server, and no tool's argument can change."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from crossjudge.ledger.journal import Observer
from crossjudge.providers.git import find_root
from crossjudge.state.errors import UsageError
from crossjudge.text.secrets import is_secret_path


@dataclass(frozen=True, kw_only=True)
class McpSettings:
    config: Path | None = None
    ledger: str | None = None
    seats: Sequence[str] = ()
    budget: str | None = None
    timeout: float | None = None
    observer: Observer = field(default_factory=Observer)

    @property
    def for_resuming(self) -> dict[str, Any]:
        names = ("config", "ledger", "budget", "timeout", "observer")
        return {name: getattr(self, name) for name in names}

    @property
    def for_a_run(self) -> dict[str, Any]:
        return self.for_resuming | {"seats": self.seats}

    def file(self, name: str) -> Path:
        """What is read here goes to a provider, so an agent may name only the project's files."""
        here = Path.cwd().resolve()
        root = (find_root(here) or here).resolve()
        path = Path(os.path.realpath(here / name))
        if not path.is_relative_to(root):
            raise UsageError(f"{name} is outside {root}.", "Name a file in the project.")
        inside = path.relative_to(root)
        if is_secret_path(inside.as_posix()) or ".git" in map(str.lower, inside.parts):
            raise UsageError(f"{name} may hold secrets.", "Name another file.")
        if not (os.path.isfile(path) or os.path.isdir(path)):  # noqa: PTH112, PTH113
            raise UsageError(f"There is no file or folder {name}.", f"Paths start at {here}.")
        return path
