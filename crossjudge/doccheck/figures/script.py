"""Running the user's script in a process of its own."""

import sys
from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory

from crossjudge.providers.files import read_bytes
from crossjudge.providers.process import Finished, StartError, allowed_environment, run_process
from crossjudge.state.doccheck import Drawing
from crossjudge.state.errors import UsageError, missing_extra
from crossjudge.text.encoding import decode
from crossjudge.text.secrets import Masker

# The child leaves one of these in its folder, beside a JSON file for each drawing.
FINISHED, UNMEASURED = "finished", "unmeasured"

_MOST_BYTES = 50 * 10**6
_ROOT = Path(__file__).parents[3]
_START = (
    "import sys; sys.path.append(sys.argv.pop(1));"
    " from crossjudge.doccheck.figures.child import main; main(*sys.argv[1:])"
)

_PASSED = (
    r"PATH|LANGUAGE|TMPDIR|TE?MP|VIRTUAL_ENV|CONDA_PREFIX|MATPLOTLIBRC|SOURCE_DATE_EPOCH|WINDIR"
    r"|(XDG_|PYTHON|MPL|FONTCONFIG_|TEX)\w*|\w+_(DIR|PATH|ROOT|NUM_THREADS)"
)
_FIXED = {"MPLBACKEND": "agg", "PYTHONDONTWRITEBYTECODE": "1"}


async def measure(
    script: Path, *, timeout: float, pictures: bool = False, key_names: Sequence[str] = ()
) -> list[Drawing]:
    """At least one drawing. Raises UsageError if the script fails, hangs or draws nothing."""
    read_bytes(script.absolute(), "figure script", _MOST_BYTES)
    if not find_spec("matplotlib"):
        raise missing_extra("figures")
    masker = Masker(key_names)
    allowed = allowed_environment(_PASSED, key_names)
    env = {name: value for name, value in allowed.items() if value.strip() not in masker.known}
    with TemporaryDirectory(prefix="crossjudge-", ignore_cleanup_errors=True) as name:
        folder = Path(name)
        arguments = (_ROOT, script, folder, "pictures" if pictures else "")
        try:
            finished = await run_process(
                [sys.executable, "-P", "-c", _START, *map(str, arguments)],
                cwd=Path.cwd(),
                env=env | _FIXED,
                timeout=timeout,
                most_bytes=_MOST_BYTES,
            )
        except StartError as error:
            raise UsageError(f"Python {error}.") from None
        if failure := _failure(finished, folder):
            raise UsageError(masker.text(f"The figure script {script} {failure}"))
        drawings = [_drawing(path) for path in sorted(folder.glob("*.json"))]
    if not drawings:
        raise UsageError(
            f"The figure script {script} drew nothing with matplotlib.",
            "It must draw when it is run with no arguments.",
        )
    return drawings


def _failure(finished: Finished, folder: Path) -> str:
    if finished.stopped:
        cure = "Raise --timeout if it needs longer." if finished.timed_out else "That is the limit."
        return f"{finished.stopped}. {cure}"
    if finished.code:
        last_words = decode(finished.stderr).normalized.strip().split("\n")[-8:]
        return f"failed with exit code {finished.code}.\n" + "\n".join(last_words)[-2000:]
    if (folder / UNMEASURED).exists():
        reason = decode((folder / UNMEASURED).read_bytes()).normalized
        return f"has a figure that could not be measured ({reason})."
    return "" if (folder / FINISHED).exists() else "ended before its figures were measured."


def _drawing(path: Path) -> Drawing:
    drawing = Drawing.model_validate_json(path.read_bytes())
    picture = path.with_suffix(".png")
    return drawing.model_copy(update={"picture": picture.read_bytes() if picture.exists() else b""})
