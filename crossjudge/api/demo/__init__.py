"""The real review graph on a bundled change, with scripted seats."""

from pathlib import Path
from tempfile import TemporaryDirectory

from crossjudge.api.ledgers import Location, ledger_path
from crossjudge.api.review.running import review
from crossjudge.graphs.observer import Observer
from crossjudge.state.review import ReviewReport

_FOLDER = Path(__file__).parent


def demo(*, ledger: Location | None = None, observer: Observer | None = None) -> ReviewReport:
    """Every setting is given, so that no variable, waiver or repository here can change it."""
    with TemporaryDirectory() as nowhere:
        return review(
            _FOLDER / "refunds.diff",
            repo=nowhere,
            config=_FOLDER / "seats.toml",
            seats=["first", "second"],
            fail_on="important",
            ledger=ledger_path(ledger).absolute(),
            observer=observer,
        )
