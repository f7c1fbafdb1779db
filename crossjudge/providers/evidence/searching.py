"""Searching the web through the configured service."""

import os
import re
from collections.abc import Sequence
from urllib.parse import urlsplit

from crossjudge.providers.evidence.cleaning import Cleaner
from crossjudge.providers.evidence.services import SERVICES, Service
from crossjudge.providers.seats.litellm.citations import host_names
from crossjudge.state.evidence import EvidenceError, Hit, SearchSettings

_VARIABLE_NAME = re.compile(r"[A-Z_][A-Z0-9_]{0,63}|[a-z_]{1,40}")
_LONGEST_SNIPPET = 1500


def search_not_ready(settings: SearchSettings) -> EvidenceError | None:
    """Why searching would be pointless, as far as that shows without a request."""
    service = SERVICES[settings.provider]
    if not (settings.api_base or service.api_base):
        return EvidenceError(
            f"{service.name} has no address.", "Set api_base in [claim.search] to your instance."
        )
    if settings.api_base and not _is_plain_url(settings.api_base):
        return EvidenceError(
            "The api_base in [claim.search] is not a plain URL.",
            "Start it with http:// or https://, and leave out any password or query.",
        )
    if not (variable := _key_variable(settings)):
        return None
    if not (key := os.getenv(variable, "").strip()):
        # People paste the key itself here, so only what looks like a name is repeated.
        if not _VARIABLE_NAME.fullmatch(variable):
            return EvidenceError(
                "The api_key_env in [claim.search] names no variable that is set.",
                "Give it a variable's name, never the key itself.",
            )
        return EvidenceError(
            f"{variable} is not set, and {service.name} needs it.",
            f"Set {variable}, or name another variable in api_key_env in [claim.search].",
        )
    if not re.fullmatch(r"[!-~]+", key):
        return EvidenceError(
            f"{variable} holds a line break, space or non-ASCII character.",
            f"Set {variable} to the key alone.",
        )
    return None


async def search_web(
    settings: SearchSettings, query: str, domains: Sequence[str] = (), limit: int = 8
) -> list[Hit]:
    """Empty only if the service worked and found nothing. Raises EvidenceError."""
    from crossjudge.providers.evidence.retrying import send

    if problem := search_not_ready(settings):
        raise problem
    service = SERVICES[settings.provider]
    key = os.getenv(_key_variable(settings) or "", "").strip()
    cleaner = Cleaner([key])
    if not any(map(str.isalnum, query)):
        raise EvidenceError("The query has no words.", "Search for a few words.")
    limit = max(limit, 1)
    search = service.search(cleaner.text(query), host_names(domains), limit)
    try:
        reply = await send(service, _endpoint(settings), key, search, settings.timeout)
        return _hits(service, service.results(reply), cleaner)[:limit]
    except EvidenceError as error:
        raise cleaner.error(error.cause, error.cure) from None


def _key_variable(settings: SearchSettings) -> str | None:
    usual = None if settings.api_base else SERVICES[settings.provider].key_variable
    return settings.api_key_env or usual


def _is_plain_url(text: str) -> bool:
    try:
        url = urlsplit(text)
        is_web = url.scheme in ("http", "https") and bool(url.hostname) and url.port != 0
    except ValueError:
        return False
    return is_web and "@" not in url.netloc and not url.query and not url.fragment


def _endpoint(settings: SearchSettings) -> str:
    """An api_base may already end with the service's path, or with the start of it."""
    service = SERVICES[settings.provider]
    url = urlsplit(settings.api_base or service.api_base or "")
    base, shared = url.path.rstrip("/"), service.path
    while not base.endswith(shared):
        shared = shared.rpartition("/")[0]
    return url._replace(path=base.removesuffix(shared) + service.path).geturl()


def _hits(service: Service, results: object, cleaner: Cleaner) -> list[Hit]:
    hits: dict[str, Hit] = {}
    for result in results if isinstance(results, list) else ():
        url = result.get("url") if isinstance(result, dict) else None
        if isinstance(url, str) and url.lower().startswith(("http://", "https://")):
            title, snippet = (
                service.plain(str(result.get(name) or ""))
                for name in ("title", service.snippet_field)
            )
            hit = Hit(
                location=cleaner.text(url),
                title=cleaner.line(title),
                snippet=cleaner.line(snippet, _LONGEST_SNIPPET),
            )
            hits.setdefault(hit.location, hit)
    if not hits and results != []:
        raise EvidenceError(
            f"The reply is not a list of {service.name} results.",
            "Check provider and api_base in [claim.search].",
        )
    return list(hits.values())
