"""The real graphs on bundled examples, with scripted seats."""

from pathlib import Path
from shutil import copytree
from tempfile import TemporaryDirectory

from crossjudge.api.start import run_protocol
from crossjudge.config.ledgers import locate
from crossjudge.config.sync import blocking
from crossjudge.graphs.registry import BUILT_IN, protocol_named
from crossjudge.ledger.journal import Observer
from crossjudge.ledger.lookup import Location
from crossjudge.state.base import Json
from crossjudge.state.errors import UsageError, suggestion
from crossjudge.state.report import Report


def demo_names() -> list[str]:
    return sorted(name for name in BUILT_IN if protocol_named(name).parts().demo)


def demo(
    protocol: str = "review", *, ledger: Location | None = None, observer: Observer | None = None
) -> Report:
    """The example is copied out, so that no repository or waiver around it can change it."""
    parts = protocol_named(protocol).parts() if protocol in BUILT_IN else None
    if not (parts and parts.demo and parts.options):
        raise UsageError(f"There is no demo of '{protocol}'.", suggestion(protocol, demo_names()))
    place = locate(ledger)
    with TemporaryDirectory() as scratch:
        folder = Path(copytree(parts.demo.folder, Path(scratch, "example"))).resolve()
        own: Json = {"seats": ["first", "second"], **parts.demo.options(folder)}
        options = parts.options(
            repo=folder,
            config=folder / "seats.toml",
            ledger=place.absolute() if isinstance(place, Path) else place,
            observer=observer,
            **own,
        )
        return blocking(run_protocol)(protocol_named(protocol), options)
