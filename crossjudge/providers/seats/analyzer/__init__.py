"""Running an analyzer on a scratch copy of the reviewed revision."""

from crossjudge.providers.seats.analyzer.checkout import Change
from crossjudge.providers.seats.analyzer.command import Analysis, not_ready, run_analyzer
from crossjudge.providers.seats.backend import FREE, SeatBackend
from crossjudge.state.calls import Failure
from crossjudge.state.seats import TOOL_FAMILY, Price, Seat, SeatSettings

__all__ = ["Analysis", "AnalyzerBackend", "Change", "run_analyzer"]


class AnalyzerBackend(SeatBackend):
    """Also for a findings file, which is the output of an analyzer that has run already."""

    is_model = False

    def family(self, written: SeatSettings) -> str | None:
        return TOOL_FAMILY

    def price(self, model: str) -> Price | None:
        return FREE

    def not_ready(self, seat: Seat) -> Failure | None:
        return not_ready(seat) if seat.command else None
