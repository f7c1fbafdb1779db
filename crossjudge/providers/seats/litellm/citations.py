"""Models that search the web themselves, and cite what they found."""

import re
from collections.abc import Sequence
from contextlib import suppress
from urllib.parse import urlsplit

from crossjudge.providers.seats.litellm.formats import dig
from crossjudge.state.base import Json
from crossjudge.text.families import infer_family

_MOST_DOMAINS = 20
_HOST_NAME = re.compile(r"[a-z0-9][a-z0-9-]*(?:\.[a-z0-9-]+)+")
_LONGEST_HOST_NAME = 253


def is_grounded(model: str) -> bool:
    # Behind a second prefix is Perplexity's Agent API, which searches only when given a tool.
    is_offline = model.startswith("perplexity/perplexity/") or model.endswith("-chat")
    return infer_family(model) == "perplexity" and not is_offline


def host_names(domains: Sequence[str]) -> list[str]:
    """A model may write a URL or `site:` for a domain. What names no host is left out."""
    names = []
    for domain in domains:
        bare = re.sub(r"^(?:site:)?(?:\w+://)?(?:\*?\.)?", "", domain.strip().lower())
        with suppress(ValueError):
            name = (urlsplit(f"//{bare}").hostname or "").rstrip(".").encode("idna").decode()
            if len(name) <= _LONGEST_HOST_NAME and _HOST_NAME.fullmatch(name):
                names.append(name)
    return list(dict.fromkeys(names))


def domain_filter(route: str, domains: Sequence[str]) -> Json:
    names = host_names(domains)[:_MOST_DOMAINS]
    return {"search_domain_filter": names} if route == "perplexity" and names else {}


def cited_urls(body: object) -> list[str]:
    """`citations` come first, since the marks in the text count along them."""
    notes = dig(body, "choices", 0, "message", "annotations")
    urls = [
        *_items(dig(body, "citations")),
        *(dig(result, "url") for result in _items(dig(body, "search_results"))),
        # OpenRouter's way.
        *(dig(note, "url_citation", "url") for note in _items(notes)),
    ]
    return list(dict.fromkeys(url for url in urls if isinstance(url, str) and url))


def _items(value: object) -> list[object]:
    return value if isinstance(value, list) else []
