"""Running the user's `--derive` commands, whose output is evidence."""

import os
from collections.abc import Sequence
from pathlib import Path

from crossjudge.doccheck.numbers.data import FILE_BYTES
from crossjudge.providers.process import run_process
from crossjudge.state.errors import UsageError
from crossjudge.text.encoding import decode_document

DERIVE_SECONDS = 600


async def outputs_of(commands: Sequence[str], folder: Path) -> list[tuple[str, str]]:
    """Each command with its stdout. They run in order, since one may write what the next reads."""
    return [(command, await _output_of(command, folder)) for command in commands]


async def _output_of(command: str, folder: Path) -> str:
    shell = (os.environ.get("COMSPEC", "cmd"), "/c") if os.name == "nt" else ("/bin/sh", "-c")
    try:
        done = await run_process(
            [*shell, command], cwd=folder, env=None, timeout=DERIVE_SECONDS, most_bytes=FILE_BYTES
        )
    except (OSError, ValueError) as error:
        raise UsageError(f"`{command}` cannot start: {error}.") from None
    if done.timed_out:
        raise UsageError(f"`{command}` ran past {DERIVE_SECONDS} seconds.", "That is the limit.")
    if done.overflowed:
        cause = f"`{command}` printed over {FILE_BYTES // 10**6} MB."
        raise UsageError(cause, "That is the limit.")
    if done.code:
        said = decode_document(done.stderr).strip()[-500:]
        raise UsageError(f"`{command}` failed with exit code {done.code}.", said)
    return decode_document(done.stdout)
