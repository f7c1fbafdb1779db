"""A brief's own sentences, without its quotations and code, in one spelling."""

import re
import unicodedata
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass

# One character that stands for quoted words, so that the sentence around them keeps its shape.
QUOTED = "\ufffc"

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
    rf"|(?P<pause>[,:()\u2014\u2013]|(?<=\s)-++(?=\s)|--)|\?|{QUOTED}++"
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


@dataclass(frozen=True, slots=True)
class Sentence:
    # Lower-case words, contractions spelt out, each followed by one space. Every pause is ",".
    words: str
    # Where each word starts in `words`, and where it lies in the brief.
    starts: list[int]
    spans: list[tuple[int, int]]

    def span(self, start: int, end: int) -> tuple[int, int]:
        first, last = (bisect_right(self.starts, at) - 1 for at in (start, end - 1))
        return self.spans[first][0], self.spans[last][1]


def sentences(text: str) -> Iterator[Sentence]:
    own = _without_blocks(text.translate(_SAME_LENGTH))
    own = _INDENTED.sub(lambda found: found[1] + " " * (len(found[2]) - 1) + "\n", own)
    own = _INLINE.sub(lambda found: QUOTED * len(found[0]), own)
    tokens: list[tuple[str, tuple[int, int]]] = []
    for token in _TOKEN.finditer(own):
        if not token["stop"]:
            if tokens and _starts_a_line_afresh(own, tokens[-1][1][1], token):
                tokens.append((",", (token.start(), token.start())))
            tokens.append((_spelling(token), token.span()))
        if tokens and (token["stop"] or token[0] == "?"):
            yield _sentence(tokens)
            tokens = []
    if tokens:
        yield _sentence(tokens)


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


def _sentence(tokens: list[tuple[str, tuple[int, int]]]) -> Sentence:
    starts, at = [], 0
    for word, _ in tokens:
        starts.append(at)
        at += len(word) + 1
    return Sentence("".join(f"{word} " for word, _ in tokens), starts, [span for _, span in tokens])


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
