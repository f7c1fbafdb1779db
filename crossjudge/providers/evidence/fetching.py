"""The text of a web page."""

import re
from collections.abc import Sequence

from crossjudge.providers.evidence.cleaning import Cleaner
from crossjudge.providers.evidence.documents import UnreadableError, read_document
from crossjudge.state.evidence import Page

SECONDS = 45.0
_READABLE = re.compile(
    r"text/.*|.*\+(?:json|xml)|application/(?:pdf|(?:x-nd)?json|xml|(?:x-)?yaml|toml|javascript)"
)
# These say nothing, so the content decides.
_UNLABELLED = ("", "application/octet-stream", "binary/octet-stream")
_TRY_ANOTHER = "Use another source, or save the page and pass it with --evidence."


async def fetch_page(url: str, *, allow_private: bool | Sequence[str] = False) -> Page:
    """`allow_private` opens private addresses: all of them, or those of the hosts that it lists."""
    import asyncio

    from crossjudge.providers.evidence.download import RefusedError, download
    from crossjudge.providers.evidence.web import reason_for
    from crossjudge.providers.seats.litellm.worker import in_thread

    cleaner = Cleaner()
    url = url.strip()
    try:
        async with asyncio.timeout(SECONDS):
            got = await download(url, allow_private)
            text = await asyncio.wrap_future(
                in_thread(lambda: cleaner.text(_text_of(got.body, got.media_type, got.charset)))
            )
    except RefusedError as error:
        why, cure = error.why, error.cure or _TRY_ANOTHER
    except TimeoutError:
        why, cure = f"it took more than {SECONDS:g} seconds", _TRY_ANOTHER
    except Exception as error:  # A model wrote the URL, and a stranger the response.
        why, cure = reason_for(error), _TRY_ANOTHER
    else:
        final = got.url if got.redirected else url
        return Page(location=cleaner.text(url), text=text, final_location=cleaner.text(final))
    raise cleaner.error(f"{cleaner.line(url, 200)} cannot be read: {why}.", cure)


def _text_of(body: bytes, media_type: str, charset: str | None) -> str:
    if media_type in _UNLABELLED:
        media_type = ""
    elif not _READABLE.fullmatch(media_type):
        raise UnreadableError(f"it is {media_type}, not text, HTML or PDF")
    text = read_document(body, media_type, charset).text
    if not text.strip():
        raise UnreadableError("it has no text, or shows it only by running scripts")
    return text
