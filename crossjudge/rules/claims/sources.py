"""Which sources count for much, and holding a testimony to what was really read."""

import re
from collections.abc import Mapping, Sequence
from fnmatch import fnmatchcase
from typing import NamedTuple
from urllib.parse import urldefrag, urlsplit

from crossjudge.rules.quoting import is_quoted_in
from crossjudge.state.claim import Sources, SourceType, Testimony

HIGH_PRIORITY_TYPES = ("official_docs", "api_docs", "model_catalog", "pricing_page", "code_repo")
ENOUGH_SOURCES = 3

_FORUMS_AND_BLOGS = (
    *("reddit.com", "stackoverflow.com", "stackexchange.com", "serverfault.com", "superuser.com"),
    *("askubuntu.com", "quora.com", "news.ycombinator.com", "lobste.rs", "zhihu.com"),
    *("medium.com", "substack.com", "dev.to", "hashnode.dev", "hashnode.com", "csdn.net"),
    *("blogspot.com", "wordpress.com", "tumblr.com", "towardsdatascience.com", "hackernoon.com"),
    *("x.com", "twitter.com", "facebook.com", "linkedin.com", "youtube.com", "gist.github.com"),
    *("github.com/*/*/issues", "github.com/*/discussions", "github.com/*/*/pull"),
)
_FORUM_OR_BLOG_HOST = re.compile(r"(forums?|community|discuss|discourse|blogs?)\.")


class Seen(NamedTuple):
    """A source that a search returned, or that was opened."""

    location: str
    # Where it really led.
    final_location: str
    texts: Sequence[str]


def is_web(location: str) -> bool:
    return location.lower().startswith(("http://", "https://"))


def key_of(location: str) -> str:
    """The same for two spellings of one source."""
    location = location.strip()
    if not is_web(location):
        return location.removeprefix("./")
    try:
        return urldefrag(location).url.rstrip("/")
    except ValueError:
        return location


def is_high_priority(seen: Seen, label: SourceType, sources: Sources) -> bool:
    places = (seen.location, seen.final_location)
    if any(_matches(place, sources.low_priority) for place in places):
        return False
    if _matches(seen.final_location, sources.high_priority):
        return True
    if any(_is_forum_or_blog(place) for place in places):
        return False
    given = not is_web(seen.location) and any(_under(seen.location, p) for p in sources.given)
    return given or label in HIGH_PRIORITY_TYPES


def held_to(testimony: Testimony, seen: Mapping[str, Seen], sources: Sources) -> Testimony:
    """Drops what the judge did not read. `seen` is keyed by `key_of`."""
    dropped, quotes, tried = [], [], []
    for quote in testimony.quotes:
        source = seen.get(key_of(quote.location))
        if source and any(is_quoted_in(quote.quote, text) for text in source.texts):
            high = is_high_priority(source, quote.source_type, sources)
            quotes.append(
                quote.model_copy(update={"location": source.location, "high_priority": high})
            )
        else:
            why = "is not in" if source else "comes from a source that was not read,"
            dropped.append(f"The quote “{quote.quote[:200]}” {why} {quote.location}.")
    for each in testimony.sources_checked:
        if source := seen.get(key_of(each.location)):
            high = is_high_priority(source, each.source_type, sources)
            tried.append(
                each.model_copy(update={"location": source.location, "high_priority": high})
            )
        else:
            dropped.append(f"The source {each.location} was never tried.")
    support = testimony.support if quotes else "unverifiable"
    if support != testimony.support:
        dropped.append(f"With no quote left, “{testimony.support}” counts as unverifiable.")
    kept = {"quotes": tuple(quotes), "sources_checked": tuple(tried), "dropped": tuple(dropped)}
    return testimony.model_copy(update=kept | {"support": support})


def should_ask_again(testimony: Testimony) -> bool:
    weighty = {each.location for each in testimony.sources_checked if each.high_priority}
    return testimony.support == "unverifiable" and len(weighty) < ENOUGH_SOURCES


def domains_to_try(testimony: Testimony, sources: Sources) -> tuple[str, ...]:
    """The vendor's own domains and its code, for a model that does its own search."""
    names = (*testimony.vendor_domains, *sources.high_priority, "github.com")
    hosts = (_address(name if is_web(name) else f"https://{name}")[0] for name in names)
    valid = (host for host in hosts if re.fullmatch(r"([a-z0-9-]+\.)+[a-z]{2,}", host))
    return tuple(dict.fromkeys(valid))[:10]


def _matches(location: str, patterns: Sequence[str]) -> bool:
    """A host covers its subdomains, and a path all that is under it. Both take globs."""
    if not is_web(location):
        return any(_covers(pattern.removeprefix("./"), location) for pattern in patterns)
    host, path = _address(location)
    for pattern in patterns:
        wanted, _, below = re.sub(r"^https?://", "", pattern).partition("/")
        wanted = re.sub(r":\d+$", "", wanted.lower())
        on_host = fnmatchcase(host, wanted) or host.endswith(f".{wanted}")
        if on_host and (not below or _covers(below, path.lstrip("/"))):
            return True
    return False


def _covers(pattern: str, path: str) -> bool:
    pattern = pattern.rstrip("/")
    return fnmatchcase(path, pattern) or fnmatchcase(path, f"{pattern}/*")


def _under(location: str, given: str) -> bool:
    if given == ".":
        return not location.startswith("/")
    return location == given or location.startswith(f"{given}/")


def _is_forum_or_blog(location: str) -> bool:
    return is_web(location) and (
        _matches(location, _FORUMS_AND_BLOGS)
        or bool(_FORUM_OR_BLOG_HOST.match(_address(location)[0]))
    )


def _address(url: str) -> tuple[str, str]:
    try:
        parts = urlsplit(url)
        return (parts.hostname or "").rstrip("."), parts.path
    except ValueError:
        return "", ""
