"""How much of the target goes into one request."""

from collections.abc import Mapping

from crossjudge.rules.splitting import part_room
from crossjudge.rules.tokens import most_tokens
from crossjudge.state.seats import Seat

# However large the context, one reply must hold all of a part's findings.
USUAL_PART_TOKENS = 60_000
_SCHEMA_TOKENS = 500
_IN_EVERY_AUDIT = ("system", "files", "part", "reply", "read_by_request")


def part_tokens(
    roles: Mapping[str, Seat],
    templates: Mapping[str, str],
    instructions: str,
    focus: str,
    most: int,
) -> int:
    shared = "".join(templates[name] for name in _IN_EVERY_AUDIT)
    rooms = (
        part_room([seat], most_tokens(shared + templates[role] + own) + _SCHEMA_TOKENS, "target")
        for role, own in (("inside", instructions), ("external", focus))
        if (seat := roles.get(role))
    )
    return min(most, *rooms)
