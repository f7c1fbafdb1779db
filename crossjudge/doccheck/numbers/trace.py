"""`trace`: reading a document and its evidence, apart from deciding what they come to."""

import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from crossjudge.doccheck.numbers.allowances import read_allowances
from crossjudge.doccheck.numbers.data import read_evidence
from crossjudge.doccheck.numbers.documents import FORMATS
from crossjudge.doccheck.numbers.noise import is_binary
from crossjudge.doccheck.numbers.records import Allowance, Caution, DocumentFormat, Material
from crossjudge.doccheck.numbers.statuses import decide
from crossjudge.providers.files import read_bytes
from crossjudge.state.errors import UsageError
from crossjudge.text.encoding import decode_document, well_formed

if TYPE_CHECKING:
    from crossjudge.state.doccheck import TraceResult

PathName = str | os.PathLike[str]

ALLOW_FILES = ("crossjudge-allow.txt", "doubleblind-allow.txt")
DOCUMENT_BYTES = 20 * 10**6
# It is the slowest to parse, and never holds pictures as a notebook or a page does.
LATEX_BYTES = 5 * 10**6
ALLOW_FILE_BYTES = 10**6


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
        from crossjudge.doccheck.numbers.data.commands import outputs_of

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


def _read_document(path: Path) -> tuple[str, DocumentFormat]:
    suffix = path.suffix.lower()
    if suffix in (".json", ".jsonl", ".csv", ".tsv", ".yaml", ".yml", ".toml", ".xlsx"):
        raise UsageError(f"{path} is data, not a document.", "Name the document first.")
    format = FORMATS.get(suffix, "text")
    limit = LATEX_BYTES if format == "latex" else DOCUMENT_BYTES
    text = decode_document(read_bytes(path, "document", limit))
    if is_binary(text):
        raise UsageError(f"{path} is not text.", "Give Markdown, text, LaTeX, HTML or a notebook.")
    if not text.strip():
        raise UsageError(f"The document {path} is empty.", "Check the path.")
    return text, format


def _read_allowances(file: Path | None, document: Path) -> tuple[list[Allowance], list[Caution]]:
    if not file:
        return [], []
    text = decode_document(read_bytes(file, "allow file", ALLOW_FILE_BYTES))
    whole = document.resolve()
    names = [document.as_posix(), document.name] + [
        whole.relative_to(folder).as_posix()
        for folder in (Path.cwd().resolve(), file.resolve().parent)
        if whole.is_relative_to(folder)
    ]
    return read_allowances(text, well_formed(file.as_posix()), names)
