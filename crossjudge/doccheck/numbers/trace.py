"""`trace`: reading a document, its allow file and its evidence."""

import os
import re
from collections.abc import Callable, Sequence
from fnmatch import fnmatchcase
from pathlib import Path
from typing import TYPE_CHECKING

from crossjudge.config.options import Location, several
from crossjudge.config.sync import blocking
from crossjudge.doccheck.numbers.data_files import FILE_BYTES, read_evidence
from crossjudge.doccheck.numbers.documents import FORMATS
from crossjudge.doccheck.numbers.noise import is_binary
from crossjudge.doccheck.numbers.records import Allowance, Caution, DocumentFormat, Material
from crossjudge.doccheck.numbers.statuses import decide
from crossjudge.doccheck.options import TraceOptions
from crossjudge.providers.files import read_bytes
from crossjudge.state.errors import UsageError
from crossjudge.text.encoding import decode, well_formed

if TYPE_CHECKING:
    from crossjudge.state.doccheck import TraceResult


_NUMBER = r"[-+\u2212~$€£]{0,2}\.?\d[\d.,]*(?:[eE][-+]?\d+)?(?:%|[A-Za-z\u00d7]{0,3})"
_ENTRY = rf'(?:(?!{_NUMBER}(?:\s|$))("[^"]+"|[^"\s]+)\s+)?({_NUMBER}|"[^"]+")(?:\s+(.*))?'

ALLOW_FILES = ("crossjudge-allow.txt", "doubleblind-allow.txt")
DOCUMENT_BYTES = 20 * 10**6
# It is the slowest to parse, and never holds pictures as a notebook or a page does.
LATEX_BYTES = 5 * 10**6
ALLOW_FILE_BYTES = 10**6

DERIVE_SECONDS = 600


class Sources:
    """A document and its allowances, read before any command runs, and where its evidence lies."""

    def __init__(self, options: TraceOptions, folder: Path, exclude: Sequence[Path]) -> None:
        """The usual allow files are sought in `folder`."""
        self._options = options
        self.document = Path(options.doc)
        self.data = [Path(each) for each in several(options.data)]
        self._text, self._format = _read_document(self.document)
        usual = [folder / name for name in ALLOW_FILES]
        allow = Path(options.allow) if options.allow else next(filter(Path.exists, usual), None)
        if allow and not options.allow:
            from crossjudge.providers.git.repository import check_not_linked_out

            check_not_linked_out(folder.absolute(), allow.absolute(), "allow file")
        self._allowances, self._warnings = _read_allowances(allow, self.document)
        # Files that never count, although a data folder may hold them.
        self.excluded = [self.document, *usual, *filter(None, [allow]), *exclude]

    def material(
        self, outputs: Sequence[tuple[str, str]], hidden: Callable[[str], str] = str
    ) -> Material:
        """`outputs` are commands and what they printed. `hidden` takes secrets out of data."""
        evidence, warnings = read_evidence(self.data, outputs, self.excluded, hidden)
        name, warnings = well_formed(self.document.as_posix()), warnings + self._warnings
        strict, vague = self._options.strict, self._options.vague
        return Material(
            name, self._text, self._format, evidence, self._allowances, strict, vague, warnings
        )


def trace(
    doc: Location,
    data: Location | Sequence[Location] = (),
    derive: str | Sequence[str] = (),
    allow: Location | None = None,
    *,
    strict: bool = False,
    vague: bool = True,
) -> "TraceResult":
    """Looks for a stored value behind each number in `doc`. Unreadable input is a `UsageError`."""
    from crossjudge.state.doccheck import TraceResult

    paths = [data] if isinstance(data, str | os.PathLike) else data
    options = TraceOptions(doc, data=paths, derive=derive, allow=allow, strict=strict, vague=vague)
    return TraceResult.model_validate(decide(read_material(options)).as_json())


def read_material(options: TraceOptions, exclude: Sequence[Path] = ()) -> Material:
    """Does all of a trace's reading, and runs its `derive` commands in a shell."""
    sources = Sources(options, Path(), exclude)
    outputs = blocking(outputs_of)(several(options.derive), Path()) if options.derive else []
    return sources.material(outputs)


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
    """The entries that apply to a document, which a glob may match by any of its names."""
    if not file:
        return [], []
    text = decode(read_bytes(file, "allow file", ALLOW_FILE_BYTES)).document(file)
    whole = document.resolve()
    names = [document.as_posix(), document.name] + [
        whole.relative_to(folder).as_posix()
        for folder in (Path.cwd().resolve(), file.resolve().parent)
        if whole.is_relative_to(folder)
    ]
    allowances, warnings = [], []
    for number, line in enumerate(text.split("\n"), 1):
        if not (line := re.sub(r"(?:^|\s)#(?!\d).*|^\s*#.*", "", line).strip()):
            continue
        place = f"{well_formed(file.as_posix())}:{number}"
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
        if not glob or any(fnmatchcase(name, each) for name in names for each in globs):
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
