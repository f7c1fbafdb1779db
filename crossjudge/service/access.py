"""Who may ask for what."""

import hmac
import secrets
from collections.abc import Mapping
from hashlib import sha256
from ipaddress import ip_address
from urllib.parse import urlsplit

from crossjudge.state.base import Frozen
from crossjudge.state.config import Access, ServiceSettings, TokenSettings


class Caller(Frozen):
    # The token's name. None under --no-token.
    name: str | None
    access: Access


def new_token() -> tuple[str, str]:
    """A token and its hash. With 256 random bits, a slow hash would add nothing."""
    token = f"cj_{secrets.token_urlsafe(32)}"
    return token, _hashed(token)


def caller_of(authorization: str, tokens: Mapping[str, TokenSettings]) -> Caller | None:
    if not tokens:
        return Caller(name=None, access="write")
    scheme, _, token = authorization.partition(" ")
    if scheme.lower() != "bearer" or not token.strip():
        return None
    given = _hashed(token.strip())
    for name, known in tokens.items():
        if hmac.compare_digest(given, known.sha256.lower()):
            return Caller(name=name, access=known.access)
    return None


def is_loopback(host: str) -> bool:
    try:
        return host == "localhost" or ip_address(host).is_loopback
    except ValueError:
        return False


def is_our_host(header: str, settings: ServiceSettings) -> bool:
    """Anyone can point a name of their own at this server, but not a bare address."""
    if not (host := _host_in(header)):
        return False
    if is_loopback(host):
        return True
    return bool(settings.tokens) and (host in map(_host_in, settings.hosts) or _is_address(host))


def is_our_origin(origin: str, host: str, settings: ServiceSettings) -> bool:
    """A proxy may have rewritten the Host header, so the configured names count as well."""
    ours = [f"http://{host}", f"https://{host}", *(f"https://{name}" for name in settings.hosts)]
    return origin.lower() in map(str.lower, ours)


def _host_in(authority: str) -> str | None:
    try:
        parts = urlsplit(f"//{authority}")
        plain = parts.netloc == authority and "@" not in authority and parts.port != 0
    except ValueError:
        return None
    return parts.hostname if plain else None


def _is_address(host: str) -> bool:
    try:
        ip_address(host)
    except ValueError:
        return False
    return True


def _hashed(token: str) -> str:
    return sha256(token.encode()).hexdigest()
