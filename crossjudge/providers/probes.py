"""Running one command to observe the user's own system. The caller decides whether it may run."""

import asyncio
import os
import re
from collections.abc import Sequence
from pathlib import Path

from crossjudge.providers.evidence.cleaning import Cleaner
from crossjudge.providers.process import Finished, run_process
from crossjudge.state.evidence import Observed
from crossjudge.text.encoding import decode_document
from crossjudge.text.secrets import mask, secret_values

__all__ = ["Observed", "keyless_environment", "problem_with", "run_probe"]

# Far more is read than shown, so that a secret is whole when it is masked, and most programs end.
_READ_AHEAD = 1_000_000
_LONGEST_SECRET = 10_000
_FIXED = {"NO_COLOR": "1", "PAGER": "cat", "GIT_PAGER": "cat", "GIT_TERMINAL_PROMPT": "0"}
# These carry a login under a name that does not say so.
_WITHHELD = re.compile(r"CROSSJUDGE_.*|GIT_CONFIG_(?:COUNT|PARAMETERS|VALUE_\d+)|.*_HEADERS")
_ANY_SECRET = "0a1b2c3d4e5f6a7b8c9d"


async def run_probe(
    argv: Sequence[str],
    folder: Path,
    *,
    timeout: float,
    most_bytes: int,
    key_names: Sequence[str] = (),
) -> Observed:
    """`key_names` are variables that hold keys, whatever they are called."""
    secrets = secret_values(os.environ, key_names)
    if isinstance(argv, str) or not argv or not argv[0]:
        return Observed(code=None, output="", problem="the command names no program")
    try:
        finished = await run_process(
            argv,
            cwd=folder,
            env=keyless_environment(secrets, key_names),
            timeout=timeout,
            most_bytes=most_bytes + _READ_AHEAD,
        )
    except (OSError, ValueError, TypeError) as error:
        problem = Cleaner(secrets).line(f"it could not be started ({error})")
        return Observed(code=None, output="", problem=problem)
    output = await asyncio.to_thread(_output, finished, secrets, most_bytes)
    if problem_met := problem_with(finished, timeout):
        return Observed(code=None, output=output, problem=problem_met)
    return Observed(code=finished.code, output=output)


def keyless_environment(secrets: list[str], key_names: Sequence[str]) -> dict[str, str]:
    """Settings such as PGHOST and KUBECONFIG pass: without them, another system might answer."""
    passed = {
        name: value
        for name, value in os.environ.items()
        if name not in key_names and not _WITHHELD.fullmatch(name)
        if not secret_values({name: _ANY_SECRET})
        if name == "HOME" or not mask(value, secrets).lines
    }
    # A relative entry would let a file in the folder pass for an allowed program.
    folders = os.environ.get("PATH", os.defpath).split(os.pathsep)
    path = os.pathsep.join(each for each in folders if Path(each).is_absolute())
    return passed | _FIXED | {"PATH": path or os.defpath}


def problem_with(finished: Finished, timeout: float) -> str | None:
    if finished.timed_out:
        return f"it was stopped after {timeout:g} seconds"
    if finished.overflowed:
        return "it was stopped for printing too much"
    return f"it was ended by signal {-finished.code}" if finished.code < 0 else None


def _output(finished: Finished, secrets: list[str], most_bytes: int) -> str:
    streams = []
    for raw in (finished.stdout, finished.stderr):
        text = Cleaner(secrets).text(decode_document(raw))
        is_whole = len(raw) < most_bytes + _READ_AHEAD
        # Where reading stopped there may be half of a secret, which no mask finds.
        streams.append(((text if is_whole else text[:-_LONGEST_SECRET]).encode(), is_whole))
    (stdout, _), (stderr, _) = streams
    # An error must not be crowded out by the output before it.
    for_stderr = min(len(stderr), max(most_bytes - len(stdout), most_bytes // 4))
    shown = _cut(*streams[0], most_bytes - for_stderr)
    if stderr:
        shown += "\n" if shown and not shown.endswith("\n") else ""
        shown += "[stderr]\n" + _cut(*streams[1], for_stderr)
    return shown


def _cut(data: bytes, is_whole: bool, room: int) -> str:
    text = data[:room].decode(errors="ignore")
    if is_whole and len(data) <= room:
        return text
    return f"{text}\n[The output was cut here, after {room:,} bytes.]\n"
