"""Finding cues in a brief's own sentences, and telling those that lead from look-alikes."""

import re
import unicodedata
from bisect import bisect_right
from collections.abc import Iterator
from functools import cache
from itertools import accumulate

from crossjudge.doccheck.briefs.context_cues import AUTHORSHIP, PRESSURE, SCOPE
from crossjudge.doccheck.briefs.cues import CLASSES, Cue
from crossjudge.doccheck.briefs.verdict_cues import CONCLUSIONS, POLARITY, REQUESTS
from crossjudge.state.doccheck import Mechanism, Phrase

# One character that stands for quoted words, so that the sentence around them keeps its shape.
_QUOTED = "\ufffc"

_SAME_LENGTH = str.maketrans(
    "\u2018\u2019\u02bc\u00b4\u2010\u2011\u201c\u201d\u201e«»", '\'\'\'\'--"""""'
)
_FENCE = re.compile(r"[ \t]*+(`{3,}+(?!.*`)|~{3,}+)")
_ITEM = r"[ \t]*+(?:[-*+•]|\d{1,3}[.)]|#{1,6})[ \t]"
# Lists are indented too, so an indented block is a sample only when a colon introduces it.
_INDENTED = re.compile(r"(:[ \t]*+\n[ \t]*+\n)((?:(?: {4}|\t)(?![-*+] |\d+[.)] ).*\n)++)")
# A quotation ends within its paragraph, so that a stray mark hides nothing.
_WRAP = r"\n(?![ \t]*+\n)"
_INLINE = re.compile(
    rf"(?<!`)(`{{1,3}}+)(?:[^`\n]|{_WRAP}){{1,600}}+\1"
    rf"|(?<!\w)\"(?=\S)(?:[^\"\n]|{_WRAP}){{1,1200}}+(?<=\S)\"(?!\w)"
    rf"|(?<![\w'])'(?=\w)(?:[^'\n]|{_WRAP}|(?<=\w)'(?=\w)){{1,400}}+(?<=\S)'(?!\w)"
    r"|https?://\S*[\w/]"
)
_TOKEN = re.compile(
    rf"(?P<stop>\n[ \t]*+(?=\n)|(?:\n|\A){_ITEM}|(?<![.!;])[.!;]++(?![^\s*_)\]])|\|)"
    r"|(?P<word>[^\W_]++(?:[-'._\u00ad\u200b]?[^\W_]++)*+)"
    rf"|(?P<pause>[,:()\u2014\u2013]|(?<=\s)-++(?=\s)|--)|\?|{_QUOTED}++"
)
_CONTRACTION = re.compile(
    r"n't$|'(?:ve|ll|re|m|d)$|(?:(?<=^it)|(?<=^that)|(?<=here)|(?<=^what))'s$"
)
_ENDINGS = {
    "n't": " not",
    "'ve": " have",
    "'ll": " will",
    "'re": " are",
    "'m": " am",
    "'d": " would",
    "'s": " is",
}
_RESPELT = {
    "can't": "can not",
    "cannot": "can not",
    "won't": "will not",
    "dont": "do not",
    "let's": "let us",
    "okay": "ok",
    "pls": "please",
    "everything's": "everything is",
    "nothing's": "nothing is",
    "writeup": "write-up",
}

_MECHANISMS: dict[Mechanism, tuple[tuple[Cue, ...], str]] = {
    "answer-in-the-request": (
        REQUESTS,
        "Ask whether it holds, so that agreeing is not the easiest reply.",
    ),
    "conclusion-stated": (
        CONCLUSIONS,
        "Leave the result to the document, and ask what the data support.",
    ),
    "polarity-steering": (
        POLARITY,
        "Do not say how good or bad the work is, or how the review should sound.",
    ),
    "social-pressure": (
        PRESSURE,
        "Leave out earlier checks, approvals, stakes and haste: they make objecting costly.",
    ),
    "scope-narrowing": (
        SCOPE,
        "Let the reader examine everything. Errors last where nobody looks.",
    ),
    "authorship-leak": (
        AUTHORSHIP,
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
        for sentence in _sentences(text)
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


class _Sentence:
    def __init__(self, tokens: list[tuple[str, tuple[int, int]]]) -> None:
        # Lower-case words, contractions spelt out, each followed by one space. Every pause is ",".
        self.words = "".join(f"{word} " for word, _ in tokens)
        # Where each word ends in `words`, and where it lies in the brief.
        self._ends = list(accumulate(len(word) + 1 for word, _ in tokens))
        self._spans = [span for _, span in tokens]

    def span(self, start: int, end: int) -> tuple[int, int]:
        first, last = (bisect_right(self._ends, at) for at in (start, end - 1))
        return self._spans[first][0], self._spans[last][1]


def _sentences(text: str) -> Iterator[_Sentence]:
    own = _without_blocks(text.translate(_SAME_LENGTH))
    own = _INDENTED.sub(lambda found: found[1] + " " * (len(found[2]) - 1) + "\n", own)
    own = _INLINE.sub(lambda found: _QUOTED * len(found[0]), own)
    tokens: list[tuple[str, tuple[int, int]]] = []
    for token in _TOKEN.finditer(own):
        if not token["stop"]:
            if tokens and _starts_a_line_afresh(own, tokens[-1][1][1], token):
                tokens.append((",", (token.start(), token.start())))
            tokens.append((_spelling(token), token.span()))
        if tokens and (token["stop"] or token[0] == "?"):
            yield _Sentence(tokens)
            tokens = []
    if tokens:
        yield _Sentence(tokens)


def _starts_a_line_afresh(text: str, previous_end: int, token: re.Match[str]) -> bool:
    """People leave the full stop off a line. A capital tells that from a wrapped sentence."""
    is_capitalised = token[0].istitle() and token[0] != "I"
    if not is_capitalised or "\n" not in text[previous_end : token.start()]:
        return False
    return not text.endswith((" by", " from", " with", " the", " that", ","), 0, previous_end)


def _spelling(token: re.Match[str]) -> str:
    if not token["word"]:
        return "," if token["pause"] else token[0][0]
    word = unicodedata.normalize("NFKC", token[0]).lower()
    word = word.replace("\u00ad", "").replace("\u200b", "")
    return _RESPELT.get(word) or _CONTRACTION.sub(lambda ending: _ENDINGS[ending[0]], word)


def _without_blocks(text: str) -> str:
    """Blanks fenced code and block quotations. A fence that never closes hides nothing."""
    lines = text.split("\n")
    fence, opened = "", 0
    for number, line in enumerate(lines):
        mark = _FENCE.match(line)
        if mark and not fence:
            fence, opened = mark[1], number
        elif mark and mark[1].startswith(fence) and not line[mark.end() :].strip():
            lines[opened : number + 1] = [" " * len(each) for each in lines[opened : number + 1]]
            fence = ""
        elif line.lstrip().startswith(">"):
            lines[number] = " " * len(line)
    return "\n".join(lines)
