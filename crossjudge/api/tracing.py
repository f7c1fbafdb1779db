"""`trace`: reading a document and its evidence, apart from deciding what they come to."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from crossjudge.providers.data import read_evidence
from crossjudge.providers.files import read_bytes
from crossjudge.rules.text import decode_document, well_formed
from crossjudge.rules.tracing import trace_numbers
from crossjudge.rules.tracing.allowing import read_allowances
from crossjudge.rules.tracing.documents import FORMATS
from crossjudge.rules.tracing.noise import is_binary
from crossjudge.rules.tracing.records import Allowance, Caution, DocumentFormat, Material
from crossjudge.state.errors import UsageError

if TYPE_CHECKING:
    from crossjudge.state.trace import TraceInput, TraceResult

PathName = str | os.PathLike[str]

ALLOW_FILES = (Path("crossjudge-allow.txt"), Path("doubleblind-allow.txt"))
DOCUMENT_BYTES = 20 * 10**6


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
    return trace_numbers(gather(doc, data, derive, allow, strict=strict, vague=vague))


def gather(
    doc: PathName,
    data: PathName | Sequence[PathName] = (),
    derive: str | Sequence[str] = (),
    allow: PathName | None = None,
    *,
    strict: bool = False,
    vague: bool = True,
) -> "TraceInput":
    """Does all of a trace's reading, and runs its `derive` commands in a shell."""
    from crossjudge.state.trace import TraceInput

    material = read_material(doc, data, derive, allow, strict=strict, vague=vague)
    return TraceInput.model_validate(material, from_attributes=True)


def read_material(
    doc: PathName,
    data: PathName | Sequence[PathName],
    derive: str | Sequence[str],
    allow: PathName | None,
    *,
    strict: bool,
    vague: bool,
) -> Material:
    """`gather`, without the cost of building its model."""
    document = Path(doc)
    paths = [Path(data)] if isinstance(data, str | os.PathLike) else [Path(each) for each in data]
    commands = [derive] if isinstance(derive, str) else derive
    text, format = _read_document(document)
    allow_file = Path(allow) if allow else next(filter(Path.exists, ALLOW_FILES), None)
    allowances, allow_warnings = _read_allowances(allow_file, document)
    excluded = [document, *ALLOW_FILES, *filter(None, [allow_file])]
    evidence, warnings = read_evidence(paths, commands, excluded)
    name = well_formed(document.as_posix())
    return Material(
        name, text, format, evidence, allowances, strict, vague, warnings + allow_warnings
    )


def _read_document(path: Path) -> tuple[str, DocumentFormat]:
    suffix = path.suffix.lower()
    if suffix in (".json", ".jsonl", ".csv", ".tsv", ".yaml", ".yml", ".toml", ".xlsx"):
        raise UsageError(f"{path} is data, not a document.", "Name the document first.")
    text = decode_document(read_bytes(path, "document", DOCUMENT_BYTES))
    if is_binary(text):
        raise UsageError(f"{path} is not text.", "Give Markdown, text, LaTeX, HTML or a notebook.")
    if not text.strip():
        raise UsageError(f"The document {path} is empty.", "Check the path.")
    return text, FORMATS.get(suffix, "text")


def _read_allowances(file: Path | None, document: Path) -> tuple[list[Allowance], list[Caution]]:
    if not file:
        return [], []
    text = decode_document(read_bytes(file, "allow file", DOCUMENT_BYTES))
    whole = document.resolve()
    names = [document.as_posix(), document.name] + [
        whole.relative_to(folder).as_posix()
        for folder in (Path.cwd().resolve(), file.resolve().parent)
        if whole.is_relative_to(folder)
    ]
    return read_allowances(text, well_formed(file.as_posix()), names)
