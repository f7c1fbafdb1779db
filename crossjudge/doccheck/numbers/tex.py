"""TeX's ways to spell a number, which Markdown and HTML borrow."""

import re

from crossjudge.doccheck.numbers.numerals import TIMES

SYMBOLS = {
    "%": "%",
    "times": TIMES,
    "cdot": "·",
    "pm": "±",
    "textpm": "±",
    "approx": "≈",
    **dict.fromkeys(("sim", "textasciitilde", "simeq", "thicksim"), "≈"),
    **dict.fromkeys(("le", "leq", "leqslant", "lesssim"), "≤"),
    **dict.fromkeys(("ge", "geq", "geqslant", "gtrsim"), "≥"),
    **dict.fromkeys(("lt", "ll", "textless"), "<"),
    **dict.fromkeys(("gt", "gg", "textgreater"), ">"),
    **dict.fromkeys((",", "thinspace"), "\u202f"),
    **dict.fromkeys((";", ":", " ", "\n", "quad", "qquad"), " "),
    "!": "",
    "mu": "µ",
    "percent": "%",
    "textminus": "-",
    "texttimes": TIMES,
    "downarrow": "↓",
    "uparrow": "↑",
    "to": "→",
    "rightarrow": "→",
    "degree": "°",
}


def plain_spellings(text: str) -> str:
    """Keeps every line break."""
    if "\\" not in text and "{" not in text:
        return text
    text = re.sub(r"(?<=\d)\{([,.])\}(?=\d)", r"\1", text)
    text = re.sub(r"\\(?:math|text)(?:bf|rm|it|sf)?\{([^{}]*)\}", r"\1", text)
    return re.sub(r"\\([A-Za-z]+|[%,;:!])", lambda match: SYMBOLS.get(match[1], match[0]), text)
