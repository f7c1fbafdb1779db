"""File names as diff headers write them."""

import re

from crossjudge.text.encoding import decode

NO_FILE = "/dev/null"

_QUOTED = re.compile(r'"((?:[^"\\]++|\\.)*+)"')
_ESCAPE = re.compile(rb"\\([0-3][0-7]{2}|.)")
_NEEDS_ESCAPE = re.compile(rb'[^ -~]|["\\]')
_UNESCAPED = {
    bytes([letter]): bytes([byte])
    for letter, byte in zip(b'abtnvfr"\\', b'\a\b\t\n\v\f\r"\\', strict=True)
}
_ESCAPED = {byte: b"\\" + letter for letter, byte in _UNESCAPED.items()}
# Where a stamp starts, once an editor has turned the tab before it into spaces.
_STAMP = re.compile(
    r" (?=\d{4}-\d\d-\d\d \d\d:\d\d|\w{3} \w{3} [ \d]\d \d\d:\d\d"
    r"|\((?:revision \d+|working copy|nonexistent)\)$)"
)
_PREFIX = re.compile(r"[abciow12]/")


def unquote(name: str) -> str:
    quoted = _QUOTED.fullmatch(name)
    if not quoted:
        return name
    raw = _ESCAPE.sub(_unescape, quoted[1].encode(errors="replace"))
    return decode(raw, bytewise=True).text


def _unescape(escape: re.Match[bytes]) -> bytes:
    code = escape[1]
    return bytes([int(code, 8)]) if len(code) == 3 else _UNESCAPED.get(code, escape[0])


def quote(name: bytes) -> bytes:
    """The name as git writes it by default."""
    escaped = _NEEDS_ESCAPE.sub(lambda odd: _ESCAPED.get(odd[0], b"\\%03o" % ord(odd[0])), name)
    return name if escaped == name else b'"' + escaped + b'"'


def split_label(label: str) -> tuple[str, str]:
    """The name and the stamp (a time or a revision) that follow "---" or "+++"."""
    if quoted := _QUOTED.match(label):
        return unquote(quoted[0]), label[quoted.end() :].strip()
    name, tab, stamp = label.partition("\t")
    if not tab and (gap := _STAMP.search(label)):
        return label[: gap.start()].rstrip(), label[gap.end() :]
    return name, stamp.strip()


def split_pair(pair: str, separator: str) -> tuple[str, str]:
    """The two names in "a/x b/x" or "a/x and b/x", which may themselves hold the separator."""
    if first := _QUOTED.match(pair):
        return unquote(first[0]), unquote(pair[first.end() + len(separator) :])
    if pair.endswith('"') and (cut := pair.find(f'{separator}"')) >= 0:
        return pair[:cut], unquote(pair[cut + len(separator) :])
    cut = _cut_between_twins(pair, separator)
    if cut < 0:
        cut = pair.rfind(f"{separator}b/")
    if cut < 0:
        cut = pair.find(separator)
    return (pair[:cut], pair[cut + len(separator) :]) if cut >= 0 else (pair, pair)


def _cut_between_twins(pair: str, separator: str) -> int:
    """Where to cut so that both sides name one file, or -1."""
    half = (len(pair) - len(separator)) // 2
    if pair == pair[:half] + separator + pair[:half]:
        return half
    start = pair.find("/") + 1
    for prefix in re.finditer(f"{separator}[^ /]*+/", pair):
        same_length = prefix.start() - start == len(pair) - prefix.end()
        if same_length and pair[start : prefix.start()] == pair[prefix.end() :]:
            return prefix.start()
    return -1


def without_root(name: str) -> str:
    return name.partition("/")[2] or name


def plain_path(old: str, new: str) -> str:
    """The file that a header without git's extensions is about."""
    if NO_FILE in (old, new):
        name = old if new == NO_FILE else new
        return tidy(without_root(name) if _PREFIX.match(name) else name)
    (old_root, _, old_rest), (new_root, _, new_rest) = old.partition("/"), new.partition("/")
    if old_rest and new_rest and old_root != new_root:
        old, new = old_rest, new_rest
    # Like git, take "main.c" over "main.c.new".
    return tidy(old if old and new.startswith(old) else new)


def tidy(path: str) -> str:
    return re.sub("//+", "/", path).removeprefix("./").removeprefix("/")
