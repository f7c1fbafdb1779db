"""A review's size and cost, in advance."""

from collections.abc import Sequence

from crossjudge.nodes.review.case import Review
from crossjudge.providers.seats import price_of
from crossjudge.state.diffs import FileDiff
from crossjudge.state.errors import UsageError
from crossjudge.state.listings import Estimate, SeatEstimate
from crossjudge.state.report import Notice
from crossjudge.state.review import ReviewSettings
from crossjudge.state.seats import Seat
from crossjudge.text.wording import dollars, plural

_BYTES_PER_TOKEN = 3.5
_PROMPT_TOKENS = 1_200
_REPLY_TOKENS = 1_500


def estimate(review: Review, notices: Sequence[Notice] = ()) -> Estimate:
    seats = [_for_seat(review, seat) for seat in review.seats.values() if seat.is_reader]
    costs = [seat.cost_usd for seat in seats]
    return Estimate(
        subject=review.input.source.description,
        files=len(review.files),
        changed_lines=_changed_lines(review),
        parts=len(review.parts),
        calls=sum(seat.calls for seat in seats),
        input_tokens=sum(seat.input_tokens for seat in seats),
        cost_usd=None if None in costs else round(sum(filter(None, costs)), 4),
        seats=tuple(seats),
        skipped=tuple(review.skipped),
        warnings=tuple(map(str, notices)),
    )


def check_size(review: Review, limits: ReviewSettings) -> None:
    lines = _changed_lines(review)
    size = sum(len(line.encode()) + 1 for f in _read(review) for h in f.hunks for line in h.lines)
    if lines > limits.max_lines or size > limits.max_bytes:
        expected = estimate(review)
        raise UsageError(
            f"The diff has {plural(lines, 'changed line')} ({size:,} bytes), past the limit of"
            f" {limits.max_lines:,} lines or {limits.max_bytes:,} bytes. It would take about"
            f" {plural(expected.calls, 'call')} and {expected.input_tokens:,} tokens; estimated"
            f" cost: {dollars(expected.cost_usd)}.",
            "Pass --force to review it all, or narrow it with --exclude.",
        )


def _for_seat(review: Review, seat: Seat) -> SeatEstimate:
    finders = review.input.finders
    judging = any(seat.name in review.judges_of(finder) for finder in finders)
    readings = sum(finder.seat == seat.name for finder in finders) + judging
    calls = readings * len(review.parts)
    size = sum(len(part.text.encode()) for part in review.parts)
    tokens = int(readings * size / _BYTES_PER_TOKEN) + calls * _PROMPT_TOKENS
    price = price_of(seat, seat.model or seat.label)
    replies = calls * min(_REPLY_TOKENS, seat.max_tokens)
    cost = round(float(price.of(tokens, replies)), 4) if price else None
    return SeatEstimate(
        seat=seat.name, model=seat.label, calls=calls, input_tokens=tokens, cost_usd=cost
    )


def _read(review: Review) -> list[FileDiff]:
    return [file for file in review.files if file.path not in review.skipped]


def _changed_lines(review: Review) -> int:
    return sum((file.added or 0) + (file.removed or 0) for file in _read(review))
