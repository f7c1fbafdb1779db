"""Classifying what a program said when it gave no reply."""

import re

from crossjudge.providers.seats.agents.program import Access, Program, ProgramError
from crossjudge.providers.seats.litellm.errors import classify
from crossjudge.providers.seats.litellm.exchange import Exchange
from crossjudge.providers.seats.litellm.keys import Masker
from crossjudge.providers.seats.litellm.target import Target
from crossjudge.state.calls import Failure, FailureCode
from crossjudge.state.seats import Seat

_STATUS = re.compile(r'(?:status:?|API Error:|HTTP|\\?"(?:code|status)\\?":) ?([45]\d\d)\b')
# A subscription's limit comes as HTTP 429, but waiting a minute does not lift it.
_ALLOWANCE = re.compile(
    r"(usage|weekly|session|daily) (limit|quota)|hit your .{0,20}limit|quota exceeded\. check"
    r"|exhausted your|out of (extra )?usage",
    re.IGNORECASE,
)
# For errors that the programs put into their own words, without the status.
_WORDINGS: tuple[tuple[FailureCode, str], ...] = (
    ("auth", r"not logged in|(log|sign) ?in again|/login|refresh token|authenticat|invalid_grant"),
    ("context", r"context window|too long|exceeds the maximum length"),
    ("filter", r"usage polic|flagged"),
    ("quota", r"credit balance|insufficient_quota"),
    ("rate_limit", r"rate.limit|too many requests"),
    ("server", r"high demand|overloaded|at capacity|server.error|internal error"),
    ("not_found", r"(model|entity).{0,60}(not found|not exist|not supported)"),
    ("timeout", r"timed out|timeout"),
    ("connection", r"connect|fetch failed|socket|stream (closed|ended)|terminated|incomplete json"),
    ("not_ready", r"unknown (option|argument)|unexpected argument|error loading config"),
)
_TRY_AGAIN = "Try again later, or give the seat more retries."
_CURES: dict[FailureCode, str] = {
    "quota": "Wait for the plan's limit to reset, add credit, or use another seat.",
    "context": "Set the seat's context_tokens to what the model really takes.",
    "filter": "Use another seat for this subject.",
    "rate_limit": "Lower the seat's concurrency, or raise its retries.",
    "server": _TRY_AGAIN,
    "malformed": _TRY_AGAIN,
    "timeout": "Raise the seat's timeout.",
    "not_found": "Set the seat's model to one that this account may use.",
}


def masker_for(program: Program, access: Access) -> Masker:
    return Masker(_target(program, access))


def failure_of(error: ProgramError, seat: Seat, program: Program, access: Access) -> Failure:
    masker, said = masker_for(program, access), error.said[:20_000]
    status = error.status or (int(found[1]) if (found := _STATUS.search(said)) else None)
    code, retry_after = error.code, None
    if not code and _ALLOWANCE.search(said):
        code = "quota"
    if not code and status:
        exchange = Exchange(status=status, text=said)
        by_status = classify(seat, _target(program, access), {}, exchange, masker)
        code, retry_after = by_status.code, by_status.retry_after
    if not code:
        worded = (code for code, words in _WORDINGS if re.search(words, said, re.IGNORECASE))
        code = next(worded, "bad_request")
    return Failure(
        code=code,
        message=masker.line(f"{program.name}: {error.said}"),
        cure=_cure(code, seat, program, access),
        retry_after=retry_after,
    )


def how_to_install(program: Program) -> str:
    return f"`npm install -g {program.package}@{program.tested_version}`"


def _cure(code: FailureCode, seat: Seat, program: Program, access: Access) -> str:
    if code == "auth" and access.key_variable:
        return f"Check the key in {access.key_variable}, and that it may use this model."
    if code == "auth" and seat.api_base:
        return "Name the key's variable in the seat's api_key_env: an api_base gets no other key."
    if code == "auth":
        return program.how_to_sign_in
    if code == "connection" and access.base_url:
        setting = "the seat's api_base" if seat.api_base else program.base_url_variable
        return f"Check {setting}, and that its server is running."
    if code == "connection":
        return "Check the network and HTTPS_PROXY, or try again later."
    tested = f"the tested version: {how_to_install(program)}."
    if code == "not_ready":
        return f"Install {tested}"
    return _CURES.get(code, f"Check the seat's model and params, or install {tested}")


def _target(program: Program, access: Access) -> Target:
    return Target(
        model=program.name,
        route=program.name,
        api_base=access.base_url,
        params={},
        key_variable=access.key_variable,
        key_is_named=False,
        key=access.key,
    )
