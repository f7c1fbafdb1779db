"""Data files and commands, as values. Whatever is not read is named."""

from collections.abc import Sequence
from pathlib import Path

from crossjudge.providers.data.finding import data_files
from crossjudge.providers.data.formats import read_file, read_output
from crossjudge.providers.data.values import MOST_VALUES, UnreadableError, Values
from crossjudge.providers.files import read_bytes
from crossjudge.rules.text import decode_document, listed, well_formed
from crossjudge.rules.tracing.records import Caution, Evidence
from crossjudge.state.errors import UsageError

FILE_BYTES = 100 * 10**6
DERIVE_SECONDS = 600


def read_evidence(
    paths: Sequence[Path], commands: Sequence[str], excluded: Sequence[Path]
) -> tuple[list[Evidence], list[Caution]]:
    # Commands come first, since one may write the files.
    outputs = [(f"$ {command}", _run(command)) for command in commands]
    files, warnings = data_files(paths, excluded)
    evidence, room = [], MOST_VALUES
    sources: list[Path | tuple[str, str]] = [*files, *outputs]
    for source in sources:
        name = well_formed(source.as_posix() if isinstance(source, Path) else source[0])
        values = Values(room)
        try:
            if isinstance(source, Path):
                read_file(read_bytes(source, "data file", FILE_BYTES), source.suffix, values)
            else:
                read_output(source[1], values)
        except UnreadableError as error:
            raise UsageError(
                f"{name} cannot be read: {error}.", "Fix it, or leave it out."
            ) from None
        warnings += [Caution(code, f"{name}: {message}") for code, message in values.warnings]
        if values.values:
            evidence.append(Evidence(name, values.fields, values.values))
        else:
            warnings.append(Caution("no_values", f"{name} holds no values."))
        room -= len(values.values)
    if not evidence:
        why = listed([warning.message.rstrip(".") for warning in warnings])
        cause = f"There is no evidence: {why}." if why else "There is no evidence."
        raise UsageError(cause, "Name result files with --data, or a command with --derive.")
    return evidence, warnings


def _run(command: str) -> str:
    import asyncio
    import os
    from concurrent.futures import ThreadPoolExecutor

    from crossjudge.providers.processes import run_process

    shell = (os.environ.get("COMSPEC", "cmd"), "/c") if os.name == "nt" else ("/bin/sh", "-c")
    running = run_process(
        [*shell, command], cwd=".", env=None, timeout=DERIVE_SECONDS, most_bytes=FILE_BYTES
    )
    try:
        if asyncio._get_running_loop() is None:
            done = asyncio.run(running)
        else:
            with ThreadPoolExecutor(1) as thread:
                done = thread.submit(asyncio.run, running).result()
    except (OSError, ValueError) as error:
        raise UsageError(f"`{command}` cannot start: {error}.") from None
    if done.timed_out:
        raise UsageError(f"`{command}` ran past {DERIVE_SECONDS} seconds.", "That is the limit.")
    if done.overflowed:
        raise UsageError(
            f"`{command}` printed over {FILE_BYTES // 10**6} MB.", "That is the limit."
        )
    if done.code:
        said = decode_document(done.stderr).strip()[-500:]
        raise UsageError(f"`{command}` failed with exit code {done.code}.", said)
    return decode_document(done.stdout)
