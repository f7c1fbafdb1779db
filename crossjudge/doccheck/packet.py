"""Gathering a brief, documents and data into the one text that a reader gets."""

import hashlib
import os
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Literal, NamedTuple

from crossjudge.doccheck import packet_text
from crossjudge.doccheck.briefs.lint import neutral_brief
from crossjudge.doccheck.numbers.noise import is_own_report
from crossjudge.providers.files import read_bytes
from crossjudge.state.doccheck import Packet, PacketFile
from crossjudge.state.errors import UsageError
from crossjudge.text.encoding import well_formed
from crossjudge.text.secrets import is_secret_path, mask, secret_values
from crossjudge.text.wording import fenced

MOST_BYTES = 50 * 10**6
_PICTURES = {".png", ".jpg", ".jpeg", ".gif", ".webp", ".tif", ".tiff", ".bmp", ".ico", ".pdf"}
# An allow file holds the author's excuses, and the rest are the system's litter.
_NEVER_DATA = {"crossjudge-allow.txt", "doubleblind-allow.txt", "__pycache__", "__MACOSX"}

Paths = str | Path | Iterable[str | Path]


class _Source(NamedTuple):
    role: Literal["document", "data"]
    path: Path
    # How many of the path's last parts make its name.
    depth: int = 1
    in_folder: bool = False

    @property
    def name(self) -> str:
        return "/".join(self.path.parts[1:][-self.depth :])


def packet(
    docs: Paths, data: Paths = (), brief: str | Path | None = None, *, output: Path | None = None
) -> Packet:
    """The same files give the same bytes, wherever they are. Raises UsageError.

    `output` is where the caller will write, which must not be an input.
    """
    instructions, skipped = neutral_brief(brief), _paths(brief or ())
    made = gather_packet(
        _paths(docs), _paths(data), instructions, skipped, secret_values(os.environ)
    )
    if output and output.resolve() in {path.resolve() for path in _paths([*made.paths, *skipped])}:
        raise UsageError(f"The packet would replace its input {output}.", "Name another file.")
    return made


def gather_packet(
    docs: list[Path],
    data: list[Path],
    brief: str,
    skipped: Sequence[Path],
    secrets: Sequence[str],
    printed: Sequence[str] = (),
) -> Packet:
    """`skipped` files do not count in a data folder. `printed` is the output of commands."""
    originals: dict[str, PacketFile] = {}
    left_out: list[str] = []
    room = MOST_BYTES - sum(map(len, printed))
    for source in _sources(docs, data, {path.resolve() for path in skipped}):
        name = mask(well_formed(source.name), secrets).text
        if why := _reason_to_leave_out(source):
            left_out.append(f"{name}: {why}")
            continue
        text, gaps = _shown(source)
        if source.in_folder and (packet_text.is_packet(text) or is_own_report(text)):
            continue
        if (room := room - len(text)) < 0:
            limit = f"The packet would be larger than {MOST_BYTES // 10**6} MB."
            raise UsageError(limit, "Nothing is cut to fit: name fewer files, or summaries.")
        originals[source.path.as_posix()] = PacketFile(role=source.role, name=name, text=text)
        left_out += [f"{name}: {gap}" for gap in gaps]
    for number, text in enumerate(printed, 1):
        name = f"(output of command {number})"
        originals[name] = PacketFile(role="data", name=name, text=text)
    if data and not any(file.role == "data" for file in originals.values()):
        raise UsageError("The data paths hold no file that a reader can be shown.", "Check them.")
    return _assembled(mask(brief, secrets).text, originals, left_out, secrets)


def _assembled(
    brief: str, originals: dict[str, PacketFile], left_out: list[str], secrets: Sequence[str]
) -> Packet:
    files = []
    for file in originals.values():
        masked = mask(file.text, secrets)
        files.append(file.model_copy(update={"text": masked.text, "masked_lines": masked.lines}))
    text = packet_text.assemble(brief, files, left_out, fenced)
    unmasked = packet_text.assemble(brief, list(originals.values()), left_out, fenced)
    return Packet(
        text=text,
        sha256=hashlib.sha256(body := text.encode()).hexdigest(),
        size=len(body),
        unmasked_sha256=hashlib.sha256(unmasked.encode()).hexdigest(),
        brief=brief,
        files=tuple(files),
        paths=tuple(originals),
        left_out=tuple(left_out),
    )


def _paths(paths: Paths) -> list[Path]:
    return [Path(paths)] if isinstance(paths, str | Path) else [Path(path) for path in paths]


def _sources(docs: list[Path], data: list[Path], skipped: set[Path]) -> list[_Source]:
    if not docs:
        raise UsageError("A packet needs a document.", "Name one.")
    found = [_Source("document", _absolute(path)) for path in docs]
    found += [_Source("data", _absolute(path)) for path in data if not path.is_dir()]
    for folder in sorted(_absolute(path) for path in data if path.is_dir()):
        # The checkout's own name differs from one clone to the next.
        own_name = not Path.cwd().is_relative_to(folder)
        found += [
            _Source("data", path, len(path.relative_to(folder).parts) + own_name, in_folder=True)
            for path in _walk(folder, set())
            if path.resolve() not in skipped
        ]
    unique: dict[str, _Source] = {}
    for source in found:
        unique.setdefault(os.path.realpath(source.path), source)
    named = _told_apart(list(unique.values()))
    return sorted(named, key=lambda source: source.name if source.role == "data" else "")


def _absolute(path: Path) -> Path:
    return Path(os.path.normpath(path.absolute()))


def _walk(folder: Path, seen: set[Path]) -> Iterator[Path]:
    seen.add(folder.resolve())
    try:
        entries = sorted(folder.iterdir())
    except OSError as error:
        raise UsageError(f"The folder {folder} cannot be read: {error.strerror}.") from None
    for path in entries:
        if path.name.startswith((".", "~$")) or path.name in _NEVER_DATA:
            continue
        if not path.is_dir():
            yield path
        elif path.resolve() not in seen:
            yield from _walk(path, seen)


def _told_apart(sources: list[_Source]) -> list[_Source]:
    while True:
        uses = Counter(source.name for source in sources)
        clashes = {s for s in sources if uses[s.name] > 1 and s.depth < len(s.path.parts)}
        if not clashes:
            return sources
        sources = [s._replace(depth=s.depth + 1) if s in clashes else s for s in sources]


def _reason_to_leave_out(source: _Source) -> str:
    if is_secret_path(source.name) or is_secret_path(os.path.realpath(source.path)):
        if not source.in_folder:
            raise UsageError(f"{source.path} is named like a credentials file.", "Leave it out.")
        return "files of this name usually hold credentials"
    if source.in_folder and source.path.exists() and not source.path.is_file():
        return "not a regular file"
    is_picture = source.path.suffix.lower() in _PICTURES
    return "a picture or PDF" if source.in_folder and is_picture else ""


def _shown(source: _Source) -> packet_text.Shown:
    what = "document" if source.role == "document" else "data file"
    content = read_bytes(source.path, what, MOST_BYTES)
    if source.path.suffix.lower() in (".xlsx", ".xlsm"):
        return _workbook(source.path, content)
    if content.startswith(b"version https://git-lfs"):
        raise UsageError(f"The {what} {source.path} is a Git LFS pointer.", "Run git lfs pull.")
    if (text := packet_text.as_text(content)) is None:
        raise UsageError(f"The {what} {source.path} is not text.", "Export it as text or CSV.")
    if source.role == "document" and not text.strip():
        raise UsageError(f"The document {source.path} is empty.", "Check the path.")
    return packet_text.without_origin(source.name, text)


def _workbook(path: Path, content: bytes) -> packet_text.Shown:
    from crossjudge.doccheck.numbers.data.values import UnreadableError, Values
    from crossjudge.doccheck.numbers.data.workbooks import read_workbook, sheets_of

    try:
        # This applies the limits on size, and notices formulas that have no saved value.
        read_workbook(content, values := Values())
        text = packet_text.sheets_as_text(sheets_of(content, computed=True))
    except UnreadableError as error:
        raise UsageError(f"{path} cannot be read: {error}.", "Fix it, or leave it out.") from None
    gaps = [message.rstrip(".") for code, message in values.warnings if code == "unread_data"]
    return packet_text.Shown(text, gaps)
