"""Running git."""

import os
import subprocess
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from crossjudge.state.errors import UsageError

TIME_LIMIT = 300

FETCH_MISSING = (
    "If this is a partial clone, clone without --filter or run `git diff BASE` once to fetch "
    "the contents; otherwise check it with `git fsck`."
)

# Other variables could point git at another repository, or change what it prints.
_INHERITED = (
    "GIT_CONFIG_",
    "GIT_CEILING_DIRECTORIES",
    "GIT_DISCOVERY_ACROSS_FILESYSTEM",
    "GIT_EXEC_PATH",
    "GIT_INDEX_FILE",
)
_FIXED = {
    "LC_ALL": "C",
    "GIT_LITERAL_PATHSPECS": "1",
    "GIT_NO_LAZY_FETCH": "1",
    "GIT_NO_REPLACE_OBJECTS": "1",
    "GIT_OPTIONAL_LOCKS": "0",
    "GIT_TERMINAL_PROMPT": "0",
}
_SETTINGS = (
    "core.fsmonitor=false",
    f"core.hooksPath={os.devnull}",
    "core.safecrlf=false",
    "core.splitIndex=false",
    "protocol.allow=never",
)


class GitMissingError(UsageError):
    """There is no git program to run."""


@dataclass(frozen=True)
class Git:
    folder: Path
    # None removes a variable.
    variables: Mapping[str, str | None] = field(default_factory=dict)

    def output(self, *arguments: str, stdin: bytes = b"") -> bytes:
        result = self.run(*arguments, stdin=stdin)
        if result.returncode:
            raise self.failure(arguments[0], result)
        return result.stdout

    def run(self, *arguments: str, stdin: bytes = b"") -> subprocess.CompletedProcess[bytes]:
        settings = [word for setting in _SETTINGS for word in ("-c", setting)]
        try:
            return subprocess.run(
                ["git", "-C", str(self.folder), *settings, *arguments],
                env=self._environment(),
                input=stdin,
                capture_output=True,
                timeout=TIME_LIMIT,
                check=False,
            )
        except FileNotFoundError:
            raise GitMissingError(
                "git is not installed, or not on PATH.", "Install it, or pass a diff with --diff."
            ) from None
        except subprocess.TimeoutExpired:
            raise UsageError(
                f"`git {arguments[0]}` did not finish in {TIME_LIMIT} seconds in {self.folder}.",
                "Check that `git status` works there, or pass a diff with --diff.",
            ) from None
        except (OSError, ValueError) as error:
            raise UsageError(
                f"git could not be started: {error}.", "Check the arguments, and that git runs."
            ) from None

    def failure(self, command: str, result: subprocess.CompletedProcess[bytes]) -> UsageError:
        said = " ".join(result.stderr.decode(errors="replace").split())[:600]
        cure = "Fix what git reports, or pass a diff with --diff."
        if "dubious ownership" in said:
            cure = "If you trust the repository, add it to git's safe.directory setting."
        elif "unable to read" in said or "promisor" in said:
            cure = FETCH_MISSING
        said = said.rstrip(".") or f"exit status {result.returncode}"
        return UsageError(f"`git {command}` failed: {said}.", cure)

    def _environment(self) -> dict[str, str]:
        inherited = {
            name: value
            for name, value in os.environ.items()
            if not name.startswith("GIT_") or name.startswith(_INHERITED)
        }
        merged = {**inherited, **_FIXED, **self.variables}
        return {name: value for name, value in merged.items() if value is not None}


def records(output: bytes) -> list[bytes]:
    """The fields of output that was asked for with -z."""
    return output.split(b"\0")[:-1]


def as_input(fields: list[bytes]) -> bytes:
    return b"".join(field + b"\0" for field in fields)
