"""Whether a program is there and signed in. Nothing here calls a model."""

from dataclasses import dataclass
from pathlib import Path

from crossjudge.providers.seats.agents.claude import Claude
from crossjudge.providers.seats.agents.codex import Codex
from crossjudge.providers.seats.agents.errors import failure_of, how_to_install
from crossjudge.providers.seats.agents.gemini import Gemini
from crossjudge.providers.seats.agents.program import Access, Credential, Program, ProgramError
from crossjudge.providers.seats.agents.workspace import find_executable
from crossjudge.providers.seats.litellm import credentials
from crossjudge.providers.seats.litellm.target import PLACEHOLDER_KEY
from crossjudge.state.calls import Failure, SeatError
from crossjudge.state.seats import Seat, SeatSettings

_PROGRAMS: dict[str, Program] = {p.name: p for p in (Claude(), Codex(), Gemini())}


@dataclass(frozen=True)
class AgentStatus:
    installed: bool
    # "headless" is a key or token that CI could be given; "login" lives on this machine.
    credential: Credential
    detail: str


def status(agent: str) -> AgentStatus:
    program = _PROGRAMS[agent]
    if not (executable := find_executable(agent)):
        return AgentStatus(False, "none", "not installed")
    try:
        access = program.usual_access(executable)
    except (ProgramError, OSError) as error:
        return AgentStatus(True, "none", str(error))
    return AgentStatus(True, access.credential, access.detail)


def not_ready(seat: Seat) -> Failure | None:
    try:
        resolve(seat)
    except SeatError as error:
        return error.failure
    return None


def resolve(seat: Seat) -> tuple[Program, Path, Access]:
    """What will answer for the seat. Raises SeatError if nothing can."""
    assert seat.agent, "only agent seats come here"
    program = _PROGRAMS[seat.agent]
    if not (executable := find_executable(program.name)):
        raise _refusal(f"{program.name} is not on PATH.", f"Run {how_to_install(program)}.")
    if unknown := sorted(seat.params.keys() - set(program.params)):
        raise _refusal(
            f"{program.name} cannot be given params.{unknown[0]}.",
            "Remove it, or use a seat with a model and no agent.",
        )
    if seat.api_base or seat.api_key_env:
        return program, executable, _named_access(seat, program)
    try:
        access = program.usual_access(executable)
    except ProgramError as error:
        raise SeatError(failure_of(error, seat, program, Access("none", ""))) from None
    except OSError as error:
        raise could_not_start(program, error) from None
    if access.credential == "none":
        raise _refusal(f"{program.name}: {access.detail}.", program.how_to_sign_in)
    return program, executable, access


def could_not_start(program: Program, error: Exception) -> SeatError:
    return _refusal(
        f"{program.name} could not be started: {error}",
        f"Check that `{program.name} --version` runs, and that TMPDIR is outside any repository.",
    )


def _named_access(seat: Seat, program: Program) -> Access:
    # An endpoint's URL and key are checked as they are for any model.
    endpoint = SeatSettings(api_base=seat.api_base, api_key_env=seat.api_key_env)
    if problem := credentials.not_ready(endpoint, "openai/any"):
        raise SeatError(problem)
    named = program.key_in(seat.api_key_env) if seat.api_key_env else None
    # Given no key at all, a program would fall back on its login.
    key = named.key if named else PLACEHOLDER_KEY
    base_url = seat.api_base or program.base_url()
    return Access("headless", "the seat's own key", base_url, seat.api_key_env, key)


def _refusal(message: str, cure: str) -> SeatError:
    return SeatError(Failure(code="not_ready", message=message, cure=cure))
