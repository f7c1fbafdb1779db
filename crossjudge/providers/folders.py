"""Capturing a file or a folder as it is on disk, in git or not."""

import hashlib
import os
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath

from crossjudge.providers.files import walk
from crossjudge.providers.git.objects import LARGEST_FILE, path_text
from crossjudge.providers.git.repository import Git, GitMissingError, records
from crossjudge.providers.ignores import Ignores
from crossjudge.state.errors import UsageError
from crossjudge.state.sources import Exemption, Skipped, Unread
from crossjudge.text.diffs.formats import decode_source, is_true_binary
from crossjudge.text.documents import joint_hash
from crossjudge.text.encoding import UNMARKED, lacks_mark, split_lines, well_formed
from crossjudge.text.secrets import is_secret_path

MOST_FILES = 20_000
MOST_BYTES = 50_000_000
RECORDS = (".git", ".hg", ".svn", ".crossjudge")
_DEPENDENCIES = ("node_modules", "__pycache__")
_SAMPLE_BYTES = 100_000


@dataclass
class Captured:
    """Paths are relative to `base`, and sorted. The texts are not masked yet."""

    base: Path
    texts: dict[str, str] = field(default_factory=dict)
    skipped: list[Skipped] = field(default_factory=list)
    unread: list[Unread] = field(default_factory=list)
    # The hash of each text file's bytes.
    hashes: dict[str, str] = field(default_factory=dict)
    encodings: dict[str, str] = field(default_factory=dict)
    size: int = 0

    @property
    def sha256(self) -> str:
        return joint_hash(self.hashes)


def capture_texts(
    target: Path,
    base: Path | None = None,
    *,
    excluded: Callable[[str], bool] = lambda path: False,
    most_bytes: int = MOST_BYTES,
) -> Captured:
    """`target` has its links resolved and lies under `base`, by default its own folder.

    No link in it is followed: what one leads to is outside, or is found anyway.
    """
    captured = Captured(base or (target if target.is_dir() else target.parent))
    capture = _Capture(target, captured, excluded, most_bytes)
    if target.is_dir():
        capture.folder()
    else:
        capture.file(target)
    captured.texts = dict(sorted(captured.texts.items()))
    captured.skipped.sort(key=lambda each: each.path)
    captured.unread.sort(key=lambda each: each.path)
    return captured


@dataclass
class _Capture:
    target: Path
    captured: Captured
    excluded: Callable[[str], bool]
    most_bytes: int

    def folder(self) -> None:
        tracked, personal = _ask_git(self.target)
        ignores = Ignores(self.target, personal)

        def keep(path: Path, is_folder: bool) -> bool:
            if path.name in RECORDS:
                return False
            name = self._name(path) + ("/" if is_folder else "")
            # Git ignores no file that it tracks, so a pattern cannot hide committed code.
            known = path.relative_to(self.target).as_posix() in tracked
            reason = self._exemption(
                path, name, ignored=ignores.hide(path, is_folder), tracked=known
            )
            if reason:
                self.captured.skipped.append(Skipped(path=name, reason=reason))
            return not reason

        def note(folder: Path, error: OSError) -> None:
            self.captured.unread.append(Unread(path=f"{self._name(folder)}/", reason="unreadable"))

        for path in walk(self.target, keep, on_error=note):
            self.file(path)

    def file(self, path: Path) -> None:
        captured, name = self.captured, self._name(path)
        if is_secret_path(name):
            captured.skipped.append(Skipped(path=name, reason="secret"))
        elif (data := _contents(path)) is None or name in captured.texts:
            captured.unread.append(Unread(path=name, reason="unreadable"))
        elif is_true_binary(name, data if len(data) <= LARGEST_FILE else data[:_SAMPLE_BYTES]):
            captured.skipped.append(Skipped(path=name, reason="binary"))
        elif len(data) > LARGEST_FILE:
            captured.unread.append(Unread(path=name, reason="too_large"))
        elif lacks_mark((decoded := decode_source(data)).text):
            captured.unread.append(Unread(path=name, reason="unreadable"))
            captured.encodings[name] = UNMARKED
        else:
            captured.texts[name] = _with_line_feeds(decoded.text)
            captured.encodings[name] = decoded.encoding
            captured.hashes[name] = hashlib.sha256(data).hexdigest()
            captured.size += len(data)
        if captured.size > self.most_bytes or len(captured.texts) > MOST_FILES:
            raise UsageError(
                f"{self.target} holds more than {self.most_bytes:,} bytes of text"
                f" or {MOST_FILES:,} files.",
                "Name a smaller folder, or exclude some of it.",
            )

    def _exemption(
        self, path: Path, name: str, *, ignored: bool, tracked: bool
    ) -> Exemption | None:
        if ignored and not tracked:
            return "ignored"
        if self.excluded(name):
            return "excluded"
        if path.is_symlink():
            inside = Path(os.path.realpath(path)).is_relative_to(self.target)
            return "link" if inside else "link_out"
        if name.endswith("/") and is_secret_path(name):
            return "secret"
        installed = path.name in _DEPENDENCIES or os.path.lexists(path / "pyvenv.cfg")
        return "dependencies" if name.endswith("/") and installed and not tracked else None

    def _name(self, path: Path) -> str:
        return well_formed(path.relative_to(self.captured.base).as_posix())


def _ask_git(folder: Path) -> tuple[set[str], Path | None]:
    """The tracked files with their folders, and the user's own file of patterns."""
    try:
        files = records(Git(folder).run("ls-files", "-z").stdout)
        named = Git(folder).run("config", "--path", "core.excludesFile").stdout.strip()
    except GitMissingError:
        return set(), None
    paths = [PurePosixPath(path_text(file)) for file in files]
    default = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config", "git", "ignore")
    tracked = {str(each) for path in paths for each in (path, *path.parents)}
    return tracked, Path(os.fsdecode(named)) if named else default


def _contents(path: Path) -> bytes | None:
    with suppress(OSError):
        # Opening a pipe or a device could wait for ever.
        if path.is_file():
            with path.open("rb") as file:
                return file.read(LARGEST_FILE + 1)
    return None


def _with_line_feeds(text: str) -> str:
    text = "".join(line.removesuffix("\r") + "\n" for line in split_lines(text))
    # Only in a file with no other line break does a carriage return end a line.
    return text.replace("\r", "\n") if text.count("\n") == 1 else text
