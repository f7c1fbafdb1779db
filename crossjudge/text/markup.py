"""Markdown, HTML and LaTeX as a reader sees them. Every line keeps its number.

A file's name does not say which of them it holds, so all are undone at once. Markup that is not
known here stays, since it may change the meaning, as `\\neg` does.
"""

import html
import re

# Stands where markup stood, until it is known whether that was between two numbers.
_GAP = "\x04"
_LONGEST = 2000

_ATTRIBUTES = rf"""(?:\s++[\w:-]++(?:=(?:"[^"<]{{0,{_LONGEST}}}+"|'[^'<]*+'|[^\s<>]++))?)*+\s*+/?"""
_INLINE_TAGS = "a|abbr|b|big|cite|code|del|em|font|i|ins|kbd|mark|q|s|samp|small|span|strong|tt|u"
_PARTING_TAGS = (
    "blockquote|br|dd|div|dt|h[1-6]|hr|img|li|ol|p|sub|sup|table|tbody|td|th|thead|tr|ul"
)
_UNSEEN = re.compile(
    rf"""(?x)
      (?<=\]) \( (?: [^()] | \([^()]*+\) ){{0,{_LONGEST}}}+ \)      # a link's address
    | (?<=[^\d]\]) \[ [^\[\]]*+ \]                                  # or its label
    | \[\^ [\w-]++ \] | !(?=\[)                                     # a footnote's mark; a picture's
    | <https?://[^\s<>]*+> (?=`_)                                   # reStructuredText's address
    | <!-- [^<>]{{0,{_LONGEST}}}? -->
    | </? (?i:{_INLINE_TAGS}) {_ATTRIBUTES} >
    | ~? \\(?:cite[a-z]*+|label) (?:\[[^\[\]]*+\]){{0,2}} \{{[^{{}}]*+\}}
    | \\(?:href|textcolor|color) \{{[^{{}}]*+\}}
    """
)
_PARTING = re.compile(
    rf"(?m)</?(?i:{_PARTING_TAGS}){_ATTRIBUTES}>|^[ :-]*+\|[ :|-]*+\r?$"
    r"|\\(?:hline|(?:top|mid|bottom)rule|item)\b"
)
# As pandoc tells a formula from two prices.
_FORMULA = re.compile(r"(?<![\\$])(\$\$?)(?=\S)([^$]++)(?<=[^\s\\])\1(?!\d)")
_TABLE_ROW = re.compile(r"(?m)^.*\\\\[ \t\r]*+$")
_STYLES = re.compile(
    r"\\(?:text(?:bf|it|tt|sc|sf|rm|sl|normal)?|math(?:bf|it|rm|sf|tt)|emph|underline|mbox|num|url"
    r"|bm|boldsymbol|bf|it|em|(?:sub)*section|paragraph|caption|left|right)(?![a-zA-Z])"
    r"|\\[()]|[\[\]{}]|~~"
)
# LaTeX and HTML call these by the same names.
_SYMBOLS = re.compile(
    r"\\(pm|times|leq?|geq?|ne|approx|rightarrow|(?i:alpha|beta|gamma|delta|epsilon|eta|theta"
    r"|kappa|lambda|mu|pi|rho|sigma|tau|phi|chi|omega))(?![a-zA-Z])"
)
_ENTITY = re.compile(r"&(?:[a-zA-Z]\w{1,30}|#\d{1,7}|#[xX][0-9a-fA-F]{1,6});")


def without_unseen(text: str) -> str:
    """Leaves out what is never displayed: addresses, tags, citations' keys and a table's rules."""
    text = _UNSEEN.sub(lambda found: _GAP + "\n" * found[0].count("\n"), text)
    text = _PARTING.sub(lambda found: " " + "\n" * found[0].count("\n"), text)
    text = _TABLE_ROW.sub(lambda row: re.sub(r"(?<!\\)&", " ", row[0]), text)
    return _FORMULA.sub(rf"{_GAP}\2{_GAP}", text)


def without_marks(text: str) -> str:
    """Leaves out brackets and styles, and spells out symbols. No word or number is lost."""
    text = re.sub(r"(?<![^\s(])<(https?://[^\s<>]*+)>", r"\1", text)
    text = _STYLES.sub(_GAP, text)
    text = _SYMBOLS.sub(r"&\1;", text)
    text = _ENTITY.sub(lambda found: html.unescape(found[0]).replace("\n", " "), text)
    text = re.sub(rf"\\[,;: ]|(?<=[\w.{_GAP}])~(?=[\w\\{_GAP}])", "\u2009", text)
    text = re.sub(r"(?<=\d)--(?=\d)", "-", text)
    text = re.sub(rf"(?<=\d){_GAP}++(?=[.,]?\d)|(?<=\d[.,]){_GAP}++(?=\d)", "  ", text)
    return text.replace(_GAP, "")
