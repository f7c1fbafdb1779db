"""`trace`: reading a document, its allow file and its evidence."""

import os
import re
from collections.abc import Callable, Sequence
from fnmatch import fnmatchcase
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from crossjudge.doccheck.numbers.data_files import FILE_BYTES, read_evidence
from crossjudge.doccheck.numbers.documents import FORMATS
from crossjudge.doccheck.numbers.noise import is_binary
from crossjudge.doccheck.numbers.records import Allowance, Caution, DocumentFormat, Material
from crossjudge.doccheck.numbers.statuses import decide
from crossjudge.providers.files import read_bytes
from crossjudge.state.errors import UsageError
from crossjudge.text.encoding import decode, well_formed

if TYPE_CHECKING:
    from crossjudge.state.doccheck import TraceResult


_NUMBER = r"[-+\u2212~$€£]{0,2}\.?\d[\d.,]*(?:[eE][-+]?\d+)?(?:%|[A-Za-z\u00d7]{0,3})"
_ENTRY = rf'(?:(?!{_NUMBER}(?:\s|$))("[^"]+"|[^"\s]+)\s+)?({_NUMBER}|"[^"]+")(?:\s+(.*))?'

PathName = str | os.PathLike[str]

ALLOW_FILES = ("crossjudge-allow.txt", "doubleblind-allow.txt")
DOCUMENT_BYTES = 20 * 10**6
# It is the slowest to parse, and never holds pictures as a notebook or a page does.
LATEX_BYTES = 5 * 10**6
ALLOW_FILE_BYTES = 10**6

DERIVE_SECONDS = 600


class Sources(NamedTuple):
    """A document, read, and where its evidence lies."""

    document: Path
    text: str
    format: DocumentFormat
    data: list[Path]
    # Files that never count, although a data folder may hold them.
    excluded: list[Path]
    allowances: list[Allowance]
    warnings: list[Caution]

    def material(
        self,
        outputs: Sequence[tuple[str, str]],
        strict: bool,
        vague: bool,
        hidden: Callable[[str], str] = str,
    ) -> Material:
        """`outputs` are commands and what they printed. `hidden` takes secrets out of data."""
        evidence, warnings = read_evidence(self.data, outputs, self.excluded, hidden)
        name, warnings = well_formed(self.document.as_posix()), warnings + self.warnings
        return Material(
            name, self.text, self.format, evidence, self.allowances, strict, vague, warnings
        )


def trace(
    doc: PathName,
    data: PathName | Sequence[PathName] = (),
    derive: str | Sequence[str] = (),
    allow: PathName | None = None,
    *,
    strict: bool = False,
    vague: bool = True,
) -> "TraceResult":
    """Looks for a stored value behind each number in `doc`. Unreadable input is a `UsageError`."""
    from crossjudge.state.doccheck import TraceResult

    outcome = decide(read_material(doc, data, derive, allow, strict, vague))
    return TraceResult.model_validate(outcome.as_json())


def read_material(
    doc: PathName,
    data: PathName | Sequence[PathName],
    derive: str | Sequence[str],
    allow: PathName | None,
    strict: bool,
    vague: bool,
    exclude: Sequence[Path] = (),
) -> Material:
    """Does all of a trace's reading, and runs its `derive` commands in a shell."""
    sources, outputs = read_sources(doc, data, allow, Path(), exclude), []
    if derive:
        from crossjudge.config.sync import blocking

        outputs = blocking(outputs_of)([derive] if isinstance(derive, str) else derive, Path())
    return sources.material(outputs, strict, vague)


def read_sources(
    doc: PathName,
    data: PathName | Sequence[PathName],
    allow: PathName | None,
    folder: Path,
    exclude: Sequence[Path],
) -> Sources:
    """The usual allow files are sought in `folder`."""
    document = Path(doc)
    paths = [Path(data)] if isinstance(data, str | os.PathLike) else [Path(each) for each in data]
    text, format = _read_document(document)
    usual = [folder / name for name in ALLOW_FILES]
    allow_file = Path(allow) if allow else next(filter(Path.exists, usual), None)
    allowances, warnings = _read_allowances(allow_file, document)
    excluded = [document, *usual, *filter(None, [allow_file]), *exclude]
    return Sources(document, text, format, paths, excluded, allowances, warnings)


async def outputs_of(commands: Sequence[str], folder: Path) -> list[tuple[str, str]]:
    """Each command with its stdout. They run in order, since one may write what the next reads."""
    return [(command, await _output_of(command, folder)) for command in commands]


def _read_document(path: Path) -> tuple[str, DocumentFormat]:
    suffix = path.suffix.lower()
    if suffix in (".json", ".jsonl", ".csv", ".tsv", ".yaml", ".yml", ".toml", ".xlsx"):
        raise UsageError(f"{path} is data, not a document.", "Name the document first.")
    format = FORMATS.get(suffix, "text")
    limit = LATEX_BYTES if format == "latex" else DOCUMENT_BYTES
    text = decode(read_bytes(path, "document", limit)).document(path)
    if is_binary(text):
        raise UsageError(f"{path} is not text.", "Give Markdown, text, LaTeX, HTML or a notebook.")
    if not text.strip():
        raise UsageError(f"The document {path} is empty.", "Check the path.")
    return text, format


def _read_allowances(file: Path | None, document: Path) -> tuple[list[Allowance], list[Caution]]:
    if not file:
        return [], []
    text = decode(read_bytes(file, "allow file", ALLOW_FILE_BYTES)).document(file)
    whole = document.resolve()
    names = [document.as_posix(), document.name] + [
        whole.relative_to(folder).as_posix()
        for folder in (Path.cwd().resolve(), file.resolve().parent)
        if whole.is_relative_to(folder)
    ]
    return _parse_allowances(text, well_formed(file.as_posix()), names)


def _parse_allowances(
    text: str, file: str, document_names: Sequence[str]
) -> tuple[list[Allowance], list[Caution]]:
    """The entries that apply to a document, which a glob may match by any of its names."""
    allowances, warnings = [], []
    for number, line in enumerate(text.split("\n"), 1):
        if not (line := re.sub(r"(?:^|\s)#(?!\d).*|^\s*#.*", "", line).strip()):
            continue
        place = f"{file}:{number}"
        match = re.fullmatch(_ENTRY, line)
        if not match:
            raise UsageError(f"{place} names no number.", "Write: [DOCUMENT_GLOB] NUMBER REASON.")
        glob, written, reason = (part.strip('"') for part in match.groups(""))
        if not re.search(r"\w", reason):
            raise UsageError(f"{place} allows {written} with no reason.", "Add one after it.")
        if not glob:
            message = f"{place} allows {written} in every document. Put a glob before it."
            warnings.append(Caution("allow_without_glob", message))
        globs = (glob.removeprefix("./"), glob.removeprefix("**/"))
        if not glob or any(fnmatchcase(name, each) for name in document_names for each in globs):
            allowances.append(Allowance(written, reason, place))
    return allowances, warnings


async def _output_of(command: str, folder: Path) -> str:
    from crossjudge.providers.process import StartError, run_process

    shell = (os.environ.get("COMSPEC", "cmd"), "/c") if os.name == "nt" else ("/bin/sh", "-c")
    try:
        done = await run_process(
            [*shell, command],
            cwd=folder,
            env=os.environ,
            timeout=DERIVE_SECONDS,
            most_bytes=FILE_BYTES,
        )
    except StartError as error:
        raise UsageError(f"`{command}` {error}.") from None
    if done.stopped:
        raise UsageError(f"`{command}` {done.stopped}.", "That is the limit.")
    if done.code:
        said = decode(done.stderr).normalized.strip()[-500:]
        raise UsageError(f"`{command}` failed with exit code {done.code}.", said)
    return decode(done.stdout).document(f"The output of `{command}`")
