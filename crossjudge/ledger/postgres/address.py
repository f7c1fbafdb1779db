"""A database's URL, which may hold a password that must never be repeated."""

import re

from crossjudge.state.errors import UsageError

_MEANT = re.compile(r"\s*postgres(ql)?:|(.*\s)?(host|dbname|password)\s*=", re.IGNORECASE)
# Stricter than libpq, which takes the rest of a password with a bare @ or / for a host, and
# then names that host in its errors.
_URL = re.compile(
    r"(?P<scheme>postgres(ql)?://)((?P<user>[^:@/?]*)(:[^@/?]*)?@)?"
    r"(?P<place>((\[[^\]@/?]*\]|[^\[:,@/?]*+)(:[0-9]*)?(,|(?=[/?]|$)))+?(/[^@?]*)?)"
    r"(\?(?P<query>[^@]*))?"
)


def is_meant_as_url(text: str) -> bool:
    return bool(_MEANT.match(text))


def malformed() -> UsageError:
    return UsageError(
        "The ledger is not a valid PostgreSQL URL.",
        "Write postgresql://USER@HOST:PORT/DATABASE, and put the password in PGPASSWORD. In a URL,"
        " write @ / ? & % as %40 %2F %3F %26 %25.",
    )


def without_password(url: str) -> str:
    """It still names the ledger to anyone who has the password in PGPASSWORD or ~/.pgpass."""
    if not (url.isprintable() and (parts := _URL.fullmatch(url))):
        raise malformed()
    user = f"{parts['user']}@" if parts["user"] else ""
    settings = (parts["query"] or "").split("&")
    query = "&".join(s for s in settings if re.match(r"(host|port|user|dbname|options)=", s))
    return f"{parts['scheme']}{user}{parts['place']}{'?' if query else ''}{query}"
