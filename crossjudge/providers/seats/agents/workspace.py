"""Where a program runs: a throwaway folder, and an environment with nothing to spare."""

import os
import re
import shutil
import subprocess
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

# An allow-list, so that other seats' keys, forge tokens, NODE_OPTIONS and the variables of an
# agent that started us all stay behind.
_INHERITED = re.compile(
    r"HOME|USER|LOGNAME|LANG|LC_\w+|TZ|(HTTPS?|ALL|NO)_PROXY|SSL_CERT_(FILE|DIR)"
    r"|NODE_EXTRA_CA_CERTS|DBUS_SESSION_BUS_ADDRESS|XDG_(RUNTIME_DIR|CONFIG_HOME|DATA_HOME)"
    r"|VOLTA_HOME|NODENV_(ROOT|VERSION)|(ASDF|MISE)_(DIR|DATA_DIR|NODE(JS)?_VERSION)"
    r"|SYSTEMROOT|WINDIR|COMSPEC|PATHEXT|USERPROFILE|(LOCAL)?APPDATA|PROGRAM(DATA|FILES)",
    re.IGNORECASE,
)
_QUESTION_SECONDS = 30


class Workspace:
    def __init__(self, root: Path) -> None:
        self.root = root
        self.cwd, self.home, self._temporary = root / "empty", root / "home", root / "tmp"
        for folder in (self.cwd, self.home, self._temporary):
            folder.mkdir()

    def write(self, name: str, text: str) -> str:
        """Returns the file's path."""
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text.encode())
        return str(path)

    def link(self, name: str, target: Path) -> None:
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.symlink_to(target)

    def env(self, own: Mapping[str, str]) -> dict[str, str]:
        inherited = {name: text for name, text in os.environ.items() if _INHERITED.fullmatch(name)}
        temporary = dict.fromkeys(("TMPDIR", "TEMP", "TMP"), str(self._temporary))
        path = os.pathsep.join(_absolute_path())
        return inherited | temporary | {"PATH": path, "NO_COLOR": "1"} | dict(own)

    def ask(self, argv: list[str], env: Mapping[str, str]) -> bytes:
        """The output of a command that calls no model, or nothing if it would not run."""
        try:
            return subprocess.run(
                argv,
                cwd=self.cwd,
                env=self.env(env),
                stdin=subprocess.DEVNULL,
                capture_output=True,
                timeout=_QUESTION_SECONDS,
            ).stdout
        except (OSError, subprocess.TimeoutExpired):
            return b""


@contextmanager
def fresh_workspace() -> Iterator[Workspace]:
    with tempfile.TemporaryDirectory(
        prefix="crossjudge-", dir=_outside_repositories(), ignore_cleanup_errors=True
    ) as root:
        yield Workspace(Path(root))


def find_executable(name: str) -> Path | None:
    # Given a bare name, `which` would also search the current folder on Windows.
    found = (shutil.which(Path(folder, name)) for folder in _absolute_path())
    return next((Path(path) for path in found if path), None)


def variables(pattern: str) -> dict[str, str]:
    """The variables that are set and whose whole name matches."""
    return {name: text for name, text in os.environ.items() if text and re.fullmatch(pattern, name)}


def _absolute_path() -> list[str]:
    """A relative entry would find programs in the repository under review."""
    return [folder for folder in os.get_exec_path() if Path(folder).is_absolute()]


def _outside_repositories() -> Path:
    """The programs look for settings in every folder up to a repository's root."""
    for candidate in (tempfile.gettempdir(), "/tmp", "/var/tmp", Path.home()):
        folder = Path(candidate).resolve()
        in_repository = any(os.path.lexists(above / ".git") for above in (folder, *folder.parents))
        if folder.is_dir() and os.access(folder, os.W_OK) and not in_repository:
            return folder
    raise OSError("every temporary folder is inside a repository, or cannot be written")
