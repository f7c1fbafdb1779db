"""Examining a line of thinking."""

from typing import get_args

from crossjudge.api.start import run_once
from crossjudge.config.options import with_keyword_options
from crossjudge.config.setup import Setup, check_ready, subject_of
from crossjudge.config.sync import blocking
from crossjudge.graphs.rethink import PROTOCOL
from crossjudge.nodes.rethink.options import RethinkOptions
from crossjudge.state.errors import UsageError
from crossjudge.state.rethink import Lane, RethinkInput, RethinkReport


async def _rethink(options: RethinkOptions) -> RethinkReport:
    """Asks whether this is the right problem, or the right way. It gates nothing."""
    if options.lane not in get_args(Lane):
        raise UsageError(
            f"There is no lane '{options.lane}'.", "Choose premise, approach or fresh."
        )
    problem = (options.problem or "").strip()
    if options.lane == "fresh" and not problem:
        raise UsageError("The fresh lane needs the problem alone.", "Give it with --problem.")
    setup = Setup(PROTOCOL, options)
    text = setup.text_or_file(options.text, options.file, "text").strip()
    settings = setup.settings.config.rethink
    roles = {"examiner": setup.seat_for(settings.examiner)}
    if options.lane == "fresh":
        roles["solver"] = setup.seat_for(settings.solver, unlike=[roles["examiner"].family])
    for seat in roles.values():
        check_ready(seat)
    shown = setup.masked(text, "the text")
    given = RethinkInput(
        lane=options.lane, text=shown, problem=setup.masked(problem, "the problem")
    )
    start = setup.start(shown, subject_of(text, shown), given, PROTOCOL.templates(), roles=roles)
    return await run_once(setup, start, RethinkReport)


arethink = with_keyword_options(RethinkOptions, _rethink)
rethink = blocking(arethink)
