"""Data files and commands, as values. Whatever is not read is named."""

from collections.abc import Callable, Sequence
from pathlib import Path

from crossjudge.doccheck.numbers.data.files import data_files
from crossjudge.doccheck.numbers.data.formats import read_file, read_output
from crossjudge.doccheck.numbers.data.values import MOST_VALUES, UnreadableError, Values
from crossjudge.doccheck.numbers.records import Caution, Evidence
from crossjudge.providers.files import read_bytes
from crossjudge.state.errors import UsageError
from crossjudge.text.encoding import well_formed
from crossjudge.text.wording import listed

FILE_BYTES = 100 * 10**6


def read_evidence(
    paths: Sequence[Path],
    outputs: Sequence[tuple[str, str]],
    excluded: Sequence[Path],
    hidden: Callable[[str], str] = str,
) -> tuple[list[Evidence], list[Caution]]:
    files, warnings = data_files(paths, excluded)
    evidence, room = [], MOST_VALUES
    sources: list[Path | tuple[str, str]] = [*files, *outputs]
    for source in sources:
        name = well_formed(source.as_posix() if isinstance(source, Path) else f"$ {source[0]}")
        values = Values(room, hidden)
        try:
            if isinstance(source, Path):
                read_file(read_bytes(source, "data file", FILE_BYTES), source.suffix, values)
            else:
                read_output(hidden(source[1]), values)
        except UnreadableError as error:
            raise UsageError(
                f"{name} cannot be read: {error}.", "Fix it, or leave it out."
            ) from None
        warnings += [Caution(code, f"{name}: {message}") for code, message in values.warnings]
        if values.values:
            evidence.append(Evidence(name, values.fields, values.values, values.gaps))
        elif not values.warnings:
            warnings.append(Caution("no_values", f"{name} holds no values."))
        room -= len(values.values)
    if not evidence:
        why = listed([warning.message.rstrip(".") for warning in warnings])
        cause = f"There is no evidence: {why}." if why else "There is no evidence."
        raise UsageError(cause, "Name result files with --data, or a command with --derive.")
    return evidence, warnings
