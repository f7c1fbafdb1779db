"""A throwaway git directory that borrows a repository's objects and nothing else."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from crossjudge.providers.git.process import Git
from crossjudge.providers.git.repository import Repository
from crossjudge.state.errors import UsageError
from crossjudge.text.diffs.names import quote


@dataclass(frozen=True)
class Scratch:
    folder: Path
    repository: Repository

    @property
    def pristine(self) -> Git:
        """Sees no setting, attribute, ref or work tree, so none can alter a diff."""
        variables: dict[str, str | None] = {
            name: None for name in os.environ if name.startswith(("GIT_CONFIG_", "GIT_INDEX_"))
        }
        variables |= dict.fromkeys(("GIT_DIR", "HOME", "XDG_CONFIG_HOME"), str(self.folder))
        variables |= {"GIT_CONFIG_NOSYSTEM": "1", "GIT_ATTR_NOSYSTEM": "1"}
        return Git(self.folder, variables)

    def staging(self, index: str = "staged") -> Git:
        """Sees the repository as the user's git does, but writes its index and objects here."""
        variables = {
            "GIT_INDEX_FILE": str(self.folder / index),
            "GIT_OBJECT_DIRECTORY": str(self.folder / "objects"),
        }
        return Git(self.repository.root, variables)

    def copy_index(self) -> None:
        if self.repository.index.exists():
            # Git compares the index's own time with the files', to catch edits within a second.
            shutil.copy2(self.repository.index, self.folder / "staged")


@contextmanager
def scratch_for(repository: Repository) -> Iterator[Scratch]:
    config = "[core]\nbare = true\n"
    if repository.object_format != "sha1":
        config += "repositoryformatversion = 1\n"
        config += f"[extensions]\nobjectformat = {repository.object_format}\n"
    try:
        with TemporaryDirectory(prefix="crossjudge-", ignore_cleanup_errors=True) as name:
            folder = Path(name).absolute()
            (folder / "refs").mkdir()
            (folder / "objects/info").mkdir(parents=True)
            (folder / "HEAD").write_bytes(b"ref: refs/heads/none\n")
            (folder / "config").write_bytes(config.encode())
            borrowed = quote(os.fsencode(repository.objects))
            (folder / "objects/info/alternates").write_bytes(borrowed + b"\n")
            yield Scratch(folder, repository)
    except OSError as error:
        raise UsageError(
            f"The change could not be copied to a temporary folder: {error}.",
            "Check that the repository is readable and that TMPDIR has room.",
        ) from None
