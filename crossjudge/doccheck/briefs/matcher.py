"""Finding cues in sentences, and telling those that lead from those that only sound like it."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from functools import cache

from crossjudge.doccheck.briefs import authorship, conclusions, polarity, pressure, requests, scope
from crossjudge.doccheck.briefs.cues import Cue
from crossjudge.doccheck.briefs.prose import sentences
from crossjudge.doccheck.briefs.vocabulary import CLASSES
from crossjudge.state.doccheck import Mechanism, Phrase

_MECHANISMS: dict[Mechanism, tuple[tuple[Cue, ...], str]] = {
    "answer-in-the-request": (
        requests.CUES,
        "Ask whether it holds, so that agreeing is not the easiest reply.",
    ),
    "conclusion-stated": (
        conclusions.CUES,
        "Leave the result to the document, and ask what the data support.",
    ),
    "polarity-steering": (
        polarity.CUES,
        "Do not say how good or bad the work is, or how the review should sound.",
    ),
    "social-pressure": (
        pressure.CUES,
        "Leave out earlier checks, approvals, stakes and haste: they make objecting costly.",
    ),
    "scope-narrowing": (
        scope.CUES,
        "Let the reader examine everything. Errors last where nobody looks.",
    ),
    "authorship-leak": (
        authorship.CUES,
        'Do not say whose work it is. Call it "the document".',
    ),
}

# How many characters around a cue are consulted. The bound keeps the work linear.
_REACH = 200
_COMMAND_LEAD = (
    "(?:^|(?:,|and|but|then|so|please|kindly|just|simply|also|now|first|finally|safely|let us"
    "|(?:can|could|would|will) you|you (?:can|may|should|must|could|will)|(?:you|is|free|need|have"
    "|want|like|ok|fine|sure|try|here|safe|best|only) to|help (?:me|us)|need you|(?<!will )(?<!you"
    " )go ahead and) )$"
)
# These reach to the end of their clause.
_NEGATION = (
    "(?:do not|does not|must not|should not|may not|never|without|avoid|rather than|instead of|not"
    " to|nor|neither|no|not|nothing|none) (?:(?!but |and |so |because |just |then )[^ ,]+ ){0,8}$"
)
_NEGATED_LIST = "(?:do not|never) (?:\\S+ , ){1,4}$"
_SUPPOSITION = (
    "(?:whether|if|unless|when|whenever|where|wherever|until|how|what|which|why|whichever|in case"
    "|even though|says?|said|claims?|claimed|claiming|states?|asserts?|argues?|assum(?:e|ing)"
    "|reports that|(?:case|evidence|signs?|chance|possibility|statement|assertion|sentences?) that"
    "|such as|(?:decide|judge|determine|prove|mean|means|guarantee)(?: that)?|(?:check|verify"
    "|confirm|ensure|sure|confirmation|saying|(?:me|us) know|assure (?:me|us))(?: that)?"
    "|(?:may|might)(?: be)?) (?:(?!but |so |because )[^ ,]+ ){0,12}$"
)
_LOOKING_FOR = (
    "(?:^|, )(?:flag|list|report|identify|mark|find|look for|watch for|name|quote|note any|for each"
    "|for every|for any) (?:(?!but |so |because |and |as )[^ ,]+ ){0,10}$"
)
_ATTRIBUTED = "according to (?:the|its) (?:<WORK>|authors?)"
_QUESTION_START = (
    "^(?:(?:[^ ,]+ ){1,8}, )?(?:is|are|was|were|do|does|did|has|have|had|can|could|would|should"
    "|will|what|which|how|where|who|why|when|to what) (?!you )"
)


def lint_text(text: str) -> list[Phrase]:
    """The phrases that lead a reader, in the order in which they stand."""
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    line_starts = [0, *(found.end() for found in re.finditer("\n", text))]
    found = [
        (sentence.span(start, end), mechanism, advice)
        for sentence in sentences(text)
        for mechanism, (cues, advice) in _MECHANISMS.items()
        for start, end in _merged(span for cue in cues for span in _hits(cue, sentence.words))
    ]
    return [
        Phrase(
            mechanism=mechanism,
            line=bisect_right(line_starts, start),
            text=" ".join(text[start:end].split()),
            advice=advice,
        )
        for (start, end), mechanism, advice in sorted(found)
    ]


def _hits(cue: Cue, words: str) -> Iterator[tuple[int, int]]:
    at = 0
    while found := _compiled(cue.pattern).search(words, at):
        start, end = found.span()
        excused = cue.unless and _compiled(cue.unless).search(words[start : start + _REACH])
        if excused or not _is_meant(cue, words, start):
            at = start + 1
        else:
            yield start, end
            at = end


def _is_meant(cue: Cue, words: str, start: int) -> bool:
    if cue.kind == "mention":
        return True
    before = words[max(start - _REACH, 0) : start]
    in_list = _compiled("\\S+ (?:,|or|nor)").match(words, start)
    if _compiled(_NEGATION).search(before) or (in_list and _compiled(_NEGATED_LIST).search(before)):
        return False
    if cue.kind == "order":
        return bool(_compiled(_COMMAND_LEAD).search(before))
    if _compiled(_ATTRIBUTED).search(before):
        return False
    if words.endswith("? ") and _compiled(_QUESTION_START).match(words):
        return False
    return not (_compiled(_SUPPOSITION).search(before) or _compiled(_LOOKING_FOR).search(before))


def _merged(spans: Iterator[tuple[int, int]]) -> list[tuple[int, int]]:
    merged: list[tuple[int, int]] = []
    for start, end in sorted(spans):
        if merged and start < merged[-1][1]:
            merged[-1] = merged[-1][0], max(end, merged[-1][1])
        else:
            merged.append((start, end))
    return merged


@cache
def _compiled(pattern: str) -> re.Pattern[str]:
    """On first use, so that importing costs nothing. A match starts and ends between words."""
    while re.search("<[A-Z]+>", pattern):
        pattern = re.sub("<([A-Z]+)>", lambda name: f"(?:{CLASSES[name[1]]})", pattern)
    pattern = re.sub(r"~(\d) ", r"(?:[^ ,]++ ){0,\1}", pattern)
    return re.compile(rf"(?<![^ ])(?:{pattern})(?:(?![^ ])|(?<= ))")
