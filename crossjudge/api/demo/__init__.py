"""The real graphs on bundled examples, with scripted seats.

Each protocol's folder holds its example, `seats.toml` and a script for each seat.
"""

from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from crossjudge.config.ledgers import locate
from crossjudge.ledger.journal import Observer
from crossjudge.ledger.lookup import Location
from crossjudge.state.errors import UsageError, suggestion
from crossjudge.state.report import Report

_FOLDER = Path(__file__).parent


def demo_names() -> list[str]:
    return sorted(path.parent.name for path in _FOLDER.glob("*/seats.toml"))


def demo(
    protocol: str = "review", *, ledger: Location | None = None, observer: Observer | None = None
) -> Report:
    """The example is copied out, so that no repository or waiver around it can change it."""
    from shutil import copytree

    if protocol not in (known := demo_names()):
        raise UsageError(f"There is no demo of '{protocol}'.", suggestion(protocol, known))
    start: Callable[..., Report] = import_module(f"{__name__}.{protocol}").start
    with TemporaryDirectory() as scratch:
        folder = Path(copytree(_FOLDER / protocol, Path(scratch, "example"))).resolve()
        options: dict[str, Any] = {"repo": folder, "config": folder / "seats.toml"}
        place = locate(ledger)
        options["ledger"] = place.absolute() if isinstance(place, Path) else place
        options["seats"] = ["first", "second"]
        return start(folder, **options, observer=observer)
