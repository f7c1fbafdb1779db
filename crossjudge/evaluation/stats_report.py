"""Seats' figures as tables and as a plot."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from crossjudge.evaluation.seat_figures import SeatStats, Stats, labels
from crossjudge.reports.compose import dollars
from crossjudge.state.document import Block, Bullets, Document, Heading, Paragraph, Table
from crossjudge.text.wording import listed, plural

Columns = dict[str, Callable[[SeatStats], object]]

_FINDING: Columns = {
    "findings": lambda seat: seat.findings,
    "unique": lambda seat: seat.unique,
    "confirm rate": lambda seat: _counted(seat, "confirm_rate", seat.confirmed, seat.rejected),
    "accepted share": lambda seat: _counted(seat, "accepted_share", seat.accepted, seat.dismissed),
    "unique accepted": lambda seat: seat.unique_accepted,
}
_PRICE: Columns = {
    "calls": lambda seat: seat.calls,
    "failed": lambda seat: seat.failed_calls,
    "cost": lambda seat: dollars(seat.cost_usd),
    "per accepted": lambda seat: dollars(seat.cost_per_accepted_usd) if seat.accepted else "-",
    "median": lambda seat: _seconds(seat.latency_median_s),
    "p95": lambda seat: _seconds(seat.latency_p95_s),
    "model": lambda seat: seat.model,
}
_JUDGING: Columns = {
    "judged": lambda seat: seat.judged,
    "confirms": lambda seat: _share(seat, "judge_confirm_rate"),
    "agrees with you": lambda seat: _share(seat, "judge_agreement"),
    "decoys confirmed": lambda s: f"{s.decoys_confirmed} of {s.decoys}" if s.decoys else "-",
}


def stats_document(stats: Stats) -> Document:
    blocks: list[Block] = [Paragraph("No seat has sat in these runs.")]
    if stats.seats:
        blocks = [
            Heading("Which seat is worth its price?"),
            Bullets(stats.answer),
            *_table("As finders", _FINDING, stats.seats, lambda seat: seat.findings),
            *_table("Price and latency", _PRICE, stats.seats, lambda _: True),
            *_table("As judges", _JUDGING, stats.seats, lambda seat: seat.judged or seat.decoys),
            Paragraph(
                "Ranges are 95% intervals. The confirm rate leaves out findings that no judge"
                " settled. Cost per accepted finding counts the walked runs alone, judging"
                " included.",
                "quiet",
            ),
        ]
    damaged = f"Left out, since they fail their hashes: {listed(stats.damaged)}. Run verify."
    return Document(
        blocks,
        headline=f"{plural(stats.runs, 'run')}, {stats.walked_runs:,} walked.",
        alerts=[damaged] if stats.damaged else [],
        alerts_title="DAMAGED RUNS",
    )


def draw(stats: Stats, path: Path) -> None:
    from crossjudge.evaluation.plots import dots, plot

    seats, names = stats.seats, labels(stats.seats)
    title = f"Seats over {plural(stats.runs, 'run')}, {stats.walked_runs:,} walked (95% intervals)"
    with plot(path, title, panels=5, rows=len(seats)) as panels:
        cost, unique, accepted, confirmed, latency = panels
        for axes, name, share in (
            (confirmed, "Confirm rate", "confirm_rate"),
            (accepted, "Accepted share", "accepted_share"),
        ):
            dots(axes, name, names, [seat.intervals.get(share) for seat in seats], share=True)
            axes.xaxis.set_major_formatter("{x:.0%}")
        dots(unique, "Accepted unique finds", names, [seat.unique_accepted for seat in seats])
        unique.locator_params(axis="x", integer=True)
        dots(cost, "USD per accepted finding", names, [s.cost_per_accepted_usd for s in seats])
        dots(latency, "Median seconds per call", names, [s.latency_median_s for s in seats])


def _table(
    title: str, columns: Columns, seats: Sequence[SeatStats], fits: Callable[[SeatStats], object]
) -> Iterator[Block]:
    if rows := [
        (name, *(str(cell(seat)) for cell in columns.values()))
        for name, seat in zip(labels(seats), seats, strict=True)
        if fits(seat)
    ]:
        yield from (Heading(title), Table(("seat", *columns), rows))


def _share(seat: SeatStats, name: str) -> str:
    share = seat.intervals.get(name)
    return f"{share.value:.0%} ({100 * share.low:.0f}-{100 * share.high:.0f})" if share else "-"


def _counted(seat: SeatStats, name: str, yes: int, no: int) -> str:
    return f"{yes}/{yes + no} = {_share(seat, name)}" if yes or no else "-"


def _seconds(value: float | None) -> str:
    return "-" if value is None else f"{value:,.1f} s"
