"""Going on from a recorded run: `resume` and `fork`."""

from collections.abc import Sequence
from pathlib import Path

from crossjudge import __version__
from crossjudge.api.answering import answering
from crossjudge.api.configuration import Settings, load_settings, named_config, overrides
from crossjudge.api.hooks import hooks_for
from crossjudge.api.ledgers import Ledger, Location, open_ledger
from crossjudge.api.publishing import publish
from crossjudge.api.seating import Seating, check_priced, readiness
from crossjudge.api.sync import blocking
from crossjudge.graphs.observer import Observer
from crossjudge.graphs.records import executable_protocol, sealed_report, settings_of, start_of
from crossjudge.ledger.chain import check_chain
from crossjudge.ledger.log import RunLog
from crossjudge.state.config import Config
from crossjudge.state.errors import UsageError
from crossjudge.state.report import Report
from crossjudge.state.runs import PassStart, Reuse
from crossjudge.state.seats import Seat

_ON_RESUME = ("api_base", "api_key_env", "timeout", "concurrency", "retries", "price")
_ON_FORK = (*_ON_RESUME, "max_tokens", "context_tokens", "fallbacks", "tools")


async def aresume(
    run: str = "last",
    *,
    approve: Sequence[str] = (),
    deny: Sequence[str] = (),
    budget: float | str | None = None,
    timeout: float | None = None,
    until: str | None = None,
    config: Location | None = None,
    ledger: Location | None = None,
    observer: Observer | None = None,
) -> Report:
    """Continues a run, paying only for what failed or never happened.

    `approve` and `deny` answer a paused run's questions, by id or with "all".
    """
    flags, observer = overrides(budget=budget, timeout=timeout), observer or Observer()
    with open_ledger(ledger) as opened:
        earlier = _Earlier(opened, opened.log(run), config, flags.timeout)
        earlier.protocol.stages_through(until)
        log = earlier.log
        report = sealed_report(log) if log.seal else None
        observer = answering(observer, report.questions if report else (), approve, deny)
        if not (report and report.complete):
            if named_config(config):
                earlier.check_unchanged()
            settings = PassStart(
                package_version=__version__,
                seats=earlier.seats(_ON_RESUME),
                budget=earlier.latest.budget if flags.budget is None else flags.budget,
                until=until,
            )
            earlier.check_trusted(settings.seats)
            _announce(settings, observer)
            from crossjudge.graphs.runner import resume_run

            report = await resume_run(opened.store, log.run, settings, observer)
        await publish(opened, report, earlier.start, observer)
        return report


async def afork(
    run: str,
    from_stage: str,
    *,
    seats: Sequence[str] = (),
    at: str | None = None,
    budget: float | str | None = None,
    timeout: float | None = None,
    until: str | None = None,
    config: Location | None = None,
    ledger: Location | None = None,
    observer: Observer | None = None,
) -> Report:
    """Starts a new run that copies the stages before `from_stage` and does the rest afresh."""
    flags, observer = overrides(budget=budget, timeout=timeout), observer or Observer()
    with open_ledger(ledger) as opened:
        earlier = _Earlier(opened, opened.log(run, at), config, flags.timeout)
        earlier.protocol.stages_through(until)
        log, kept = earlier.log, earlier.protocol.stages_through(from_stage)[:-1]
        chosen = {(seat := earlier.chosen(choice)).name: seat for choice in seats}
        start = earlier.start.model_copy(
            update={
                "package_version": __version__,
                "title": f"fork of {log.run} from {from_stage}",
                "seats": earlier.seats(_ON_FORK),
                "budget": earlier.latest.budget if flags.budget is None else flags.budget,
                "until": until,
                "config_file": str(earlier.settings.file) if earlier.settings.file else None,
                "reuse": Reuse(kind="fork", run=log.run, head=log.events[-1].hash, stages=(*kept,)),
            }
        )
        start = hooks_for(start.protocol).forked(start, from_stage, list(chosen.values()))
        earlier.check_trusted(start.seats)
        _announce(start, observer)
        from crossjudge.graphs.runner import start_run

        report = await start_run(opened.store, start, observer)
        await publish(opened, report, start, observer)
        return report


resume = blocking(aresume)
fork = blocking(afork)


def _announce(settings: PassStart, observer: Observer) -> None:
    check_priced(settings.seats, settings.budget)
    for notice in readiness(settings.seats):
        observer.notice(notice)


class _Earlier:
    """A recorded run's seats, held against the config as it is now."""

    def __init__(
        self, ledger: Ledger, log: RunLog, config: Location | None, timeout: float | None
    ) -> None:
        check_chain(log)
        self.log, self.protocol, self.start = log, executable_protocol(log), start_of(log)
        self.latest = settings_of(log, self.start)
        self._timeout = timeout
        self._trusted = not ledger.store.is_imported(log.run)
        project = hooks_for(self.protocol.name).project_of(self.start, trusted=self._trusted)
        named, recorded = named_config(config), self.start.config_file
        if not named and self._trusted and recorded and Path(recorded).is_file():
            named = Path(recorded)
        if named or (not recorded and project.has_base()):
            self.settings = load_settings(project, named)
        else:
            self.settings = Settings(Config(), (), {}, None)
        self._seating = Seating(self.settings, project, timeout)

    def chosen(self, choice: str) -> Seat:
        recorded = {seat.name: seat for seat in self.seats(_ON_FORK)}
        if choice in recorded and choice not in self.settings.config.seats:
            return recorded[choice]
        return self._seating.chosen(choice)

    def seats(self, changeable: Sequence[str]) -> tuple[Seat, ...]:
        def updated(seat: Seat) -> Seat:
            changes = {"timeout": self._timeout} if self._timeout else {}
            if (now := self._configured(seat)) and now.answers_like(seat):
                changes = {field: getattr(now, field) for field in changeable}
            return seat.model_copy(update=changes)

        return tuple(map(updated, self.latest.seats))

    def check_unchanged(self) -> None:
        for seat in self.latest.seats:
            if (now := self._configured(seat)) and not now.answers_like(seat):
                raise UsageError(
                    f"Seat {seat.name} is not what it was in this run, and resume may change only"
                    " the budget, time limits and credentials.",
                    f"To change a seat: crossjudge fork {self.log.run} --from STAGE --seat …",
                )

    def check_trusted(self, seats: Sequence[Seat]) -> None:
        """A file from elsewhere must not choose where keys go, or what is run."""
        for seat in () if self._trusted else seats:
            risky = seat.api_base or seat.api_key_env or seat.command or seat.params
            ours = self._seating.seats.values()
            if risky and not any(s.answers_like(seat) and _reached_alike(s, seat) for s in ours):
                raise UsageError(
                    f"This run was imported, and its seat {seat.name} names an endpoint, a key, a"
                    " command or parameters that your config does not.",
                    "Define that seat in your own config, and pass it with --config.",
                )

    def _configured(self, seat: Seat) -> Seat | None:
        if seat.kind == "file" or seat.name not in self.settings.config.seats:
            return None
        return self._seating.named(seat.name)


def _reached_alike(a: Seat, b: Seat) -> bool:
    return (a.api_base, a.api_key_env) == (b.api_base, b.api_key_env)
