"""Masking credentials, without giving code a place to hide from review."""

import json
import os
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from urllib.parse import quote, quote_plus

from crossjudge.text.encoding import well_formed
from crossjudge.text.wording import MASK

_SHORTEST_KNOWN = 6
# A shorter key, such as "EMPTY", is a stand-in, and replacing it blindly would damage a reply.
_SHORTEST_KEY = 8
_LONGEST_MESSAGE = 20_000
_TERMINAL_CODES = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]|[\x00-\x08\x0e-\x1f\x7f]")
_REORDERING = re.compile("[\x80-\x9f\u202a-\u202e\u2066-\u2069]")

_Span = tuple[int, int]


@dataclass(frozen=True, slots=True)
class Masked:
    text: str
    # The lines that changed, counted from 1.
    lines: tuple[int, ...]


class Masker:
    """Knows this process's credentials, those in the variables `key_names`, and `keys`."""

    def __init__(self, key_names: Iterable[str] = (), keys: Iterable[str] = ()) -> None:
        self.known = [*secret_values(os.environ, key_names), *filter(None, keys)]

    def masked(self, text: str) -> Masked:
        """By value and by shape."""
        return mask(well_formed(text), self.known)

    def text(self, text: str) -> str:
        return self.masked(text).text

    def values(self, text: str) -> str:
        """By value only: a model's reply may rightly quote something that is shaped like a key."""
        text = well_formed(text)
        keys = {well_formed(key) for key in self.known if len(key) >= _SHORTEST_KEY}
        for spelling in sorted(set().union(*map(_spellings, keys)), key=lambda s: (-len(s), s)):
            text = text.replace(spelling, MASK)
        return text

    def plain(self, text: str) -> str:
        """Also without a terminal's codes, which could break a secret in two."""
        return self.text(_TERMINAL_CODES.sub("", text))

    def line(self, text: str, longest: int = 300) -> str:
        """One short line, for a message. Cutting comes last, lest it split a key."""
        text = self.values(text)[:_LONGEST_MESSAGE]
        # Without the terminal's code before it, a token could pass for the end of a word.
        shaped = [text[start:end] for start, end in _secret_spans(text, set())]
        masked = mask(_TERMINAL_CODES.sub("", text), [*self.known, *shaped]).text
        line = " ".join(_REORDERING.sub(" ", masked).split())
        return line if len(line) <= longest else line[: longest - 3] + "..."


def token_pattern(prefix: str, rest: str) -> re.Pattern[str]:
    # A literal first lets the engine skip ahead, so the word boundary is checked after it.
    boundary = rf"(?:(?<![A-Za-z0-9]{prefix})|(?<=\\[nrt]{prefix})|(?<=%[0-9A-F]{{2}}{prefix}))"
    return re.compile(prefix + boundary + rest, re.ASCII)


_TOKENS = (
    token_pattern("sk", r"(?:-[\w-]{20,}|_(?:live|test)_\w{16,})"),
    token_pattern("rk_", r"(?:live|test)_\w{16,}"),
    token_pattern("whsec_", r"\w{24,}"),
    token_pattern("A", r"(?:[KS]IA[A-Z0-9]{16}\b|Iza[\w-]{30,}|GE-SECRET-KEY-1\w{50,})"),
    token_pattern("GOCSPX-", r"[\w-]{20,}"),
    token_pattern(r"ya29\.", r"[\w.-]{30,}"),
    token_pattern(
        "g",
        r"(?:h[pousr]_\w{30,}|ithub_pat_\w{30,}|l(?:pat|rt|dt|ptt|cbt)-[\w-]{20,}|sk_\w{40,})",
    ),
    token_pattern("x", r"(?:(?:ox[abeprs]|app)-\d[\w-]{10,}|ai-[A-Za-z0-9]{40,})"),
    token_pattern("hf_", r"[A-Za-z0-9]{30,}"),
    token_pattern("npm_", r"[A-Za-z0-9]{30,}"),
    token_pattern("pypi-Ag", r"[\w-]{40,}"),
    token_pattern(r"SG\.", r"[\w-]{20,24}\.[\w-]{40,}"),
    token_pattern("eyJ", r"[\w-]{8,400}+\.eyJ[\w-]{4,}\.[\w-]*"),
    re.compile(r"/hooks\.slack\.com/services/(\w+/\w+/\w{16,})"),
)
_URL_PASSWORD = re.compile(
    r"://[^\s/:@\"'`]{0,128}+:(?![$*]|%[s(]|(?i:pass(?:word)?|pwd|secret|token)@)"
    r"([^\s/\"'`\\(){}<>\[\]|;,]{1,256})@[\w\[${]"
)

# These are matched against lower-case text. No value has a bracket or a space, so none is a call.
# What follows a value is checked apart: a match that failed so late would take quadratic time.
_CODE_FOLLOWS = ("(", "[", "{", "$")
_QUERY = re.compile(
    r"=(?:(?<=[?&_-]key=)|(?<=[?&]apikey=)|(?<=[?&_-]token=)|(?<=[?&_]secret=)|(?<=[?&]sig=)"
    r"|(?<=[?&-]signature=)|(?<=[?&]password=))([\w%.~+/=-]{6,}+)",
    re.ASCII,
)
_QUERY_NAME = re.compile(r"[?&][\w-]+=$")
_AUTHORIZATION = re.compile(
    r"authorization\\?[\"']?\]?[ \t]{0,8}[:=,][ \t]{0,8}[bf]?\\?[\"']?"
    r"(?:(bearer|basic|token|bot|apikey|api-key) )?([\w.~+/=-]{6,}+)",
    re.ASCII,
)
_BEARER = re.compile(r"bearer ([\w.~+/=-]{16,}+)", re.ASCII)
_ASSIGNED = (
    r"\w{0,24}+\\?[\"']?\]?(?:: ?&?str(?:ing)?)?[ \t]{0,32}+(?::=|=>|[:=])[ \t]{0,32}+"
    r"(?:b?\\?[\"']([\w.~+/=!@#$%^&*?:-]{8,}+)\\?[\"']|([\w.~+/=!@#%^*-]{8,}+))"
)
_NAMES = ("key", "token", "secret", "pass", "pwd", "credential")
_ASSIGNMENTS = tuple(re.compile(name + _ASSIGNED, re.ASCII) for name in _NAMES)
# A whole line of a .env file, in a diff or not. Its value has a digit and a small letter.
_ENV_LINE = re.compile(
    r"^[-+ ]?(?:export )?([A-Z][A-Z0-9_]*+)=([\"']?)(?=\S*[0-9])(?=\S*[a-z])"
    r"([\w+=!@#%^*-]{6,}+)\2\r?$",
    re.ASCII | re.MULTILINE,
)
_SECRET_VARIABLE = re.compile(r"(?:PASS(?:WORD|WD|PHRASE)?|PWD|TOKEN|SECRET(?:_KEY)?|API_?KEY)$")
_KEY_KIND = re.compile(
    r"(?i:(?:api|access|secret|private|signing|encryption|auth|account|master|license|client|app"
    r"|subscription)[_.-]?key)$|(?<!PUBLIC)(?<!CACHE)(?<!GPG)_KEY$"
)
_PIECE = re.compile(r"[A-Z]?[a-z]+|[A-Z]+|[0-9]+")
_WORD = re.compile(r"(?<![A-Za-z0-9])(?:[A-Z]?[a-z]{3,12}|[A-Z]{3,12})(?![A-Za-z0-9])")
_IDENTIFIER = re.compile(r"[A-Za-z_]\w*(?:\.[A-Za-z_]\w*)+|[a-z_][a-z0-9]*(?:_[a-z0-9]+)+")

_PEM_START = re.compile(r"-----BEGIN [A-Z0-9 ]{0,20}PRIVATE KEY(?: BLOCK)?-----")
_PEM_GAP = (
    r"(?:[\s\"',+#*>-]|\\+[nr]?|b(?=[\"'])|(?:Proc-Type|DEK-Info|Version|Comment): [^\n\\]{0,80})*+"
)
_PEM_LINE = re.compile(
    _PEM_GAP + r"([A-Za-z0-9+/]++=?=?|=[A-Za-z0-9+/]{4})"
    r"(?=[ \t\r]*+(?:$|[\"'\\]|-----|[A-Za-z0-9+/]{16}|[A-Za-z0-9+/=]++ -----))",
    re.MULTILINE,
)
_STRUCTURE = re.compile(
    r"(?:diff --git |(?:rename|copy) (?:from|to) |Binary files ).*"
    r"|index [0-9a-f]+\.\.[0-9a-f]+(?: \d+)?|(?:old|new|new file|deleted file) mode \d+"
    r"|@@ -[\d,]+ \+[\d,]+ @@|\\ No newline at end of file"
    r"|--- (?:\S+|[^\t\n]+\t.*)(?=\r?\n\+\+\+ .*\n@@ -)|\+\+\+ (?:\S+|[^\t\n]+\t.*)(?=\r?\n@@ -)"
    r"|[-+ ]"
)


def mask(text: str, known: Iterable[str] = ()) -> Masked:
    """Keeps the number of lines, and a diff's markers and headers."""
    spellings = {spelling for value in known for spelling in _spellings(value)}
    changed: set[int] = set()
    # A mask can make a word boundary, and so uncover a token that was glued to a secret.
    while (masked := _replace(text, sorted(_secret_spans(text, spellings)))).lines:
        text = masked.text
        changed.update(masked.lines)
    return Masked(text, tuple(sorted(changed)))


def _spellings(value: str) -> set[str]:
    value = value.strip()
    if len(value) < _SHORTEST_KNOWN:
        return set()
    raw = value.encode(errors="replace")
    escaped = json.dumps(value)[1:-1]
    forms = {value, quote(raw), quote(raw, safe=""), quote_plus(raw), repr(value)[1:-1]}
    forms |= {escaped, escaped.replace("/", "\\/"), json.dumps(value, ensure_ascii=False)[1:-1]}
    # In a diff, markers come between the lines of a long value.
    forms |= {line.strip() for line in value.split("\n") if _is_random(line.strip())}
    return forms


def _secret_spans(text: str, spellings: set[str]) -> Iterator[_Span]:
    for spelling in spellings:
        start = text.find(spelling)
        while start >= 0:
            yield start, start + len(spelling)
            start = text.find(spelling, start + len(spelling))
    for pattern in _TOKENS:
        for found in pattern.finditer(text):
            if not found[0].startswith("sk-") or _is_model_key(found[0]):
                yield found.span(pattern.groups)
    for found in _URL_PASSWORD.finditer(text):
        yield found.span(1)
    for spans in private_keys(text):
        yield from spans
    yield from _named_values(text)
    for found in _ENV_LINE.finditer(text):
        if _SECRET_VARIABLE.search(found[1]):
            yield found.span(3)


def _is_model_key(word: str) -> bool:
    """Tells a key from a CSS class such as "sk-toggleable-label-arrow"."""
    return word.startswith(("sk-ant-", "sk-proj-")) or bool(re.search(r"[A-Za-z0-9]{20}", word))


def private_keys(text: str) -> Iterator[list[_Span]]:
    """The lines of each, up to the first that is not base64, whatever the markers claim."""
    for start in _PEM_START.finditer(text):
        at, after_full_line, spans = start.end(), False, []
        while line := _PEM_LINE.match(text, at):
            body = line[1]
            capitals = sum(map(str.isupper, body)) / len(body)
            is_full = (len(body) >= 40 and capitals > 0.12) or _is_random(body)
            is_tail = after_full_line and (capitals > 0 or body.endswith("="))
            if not (is_full or is_tail):
                break
            spans.append(line.span(1))
            at, after_full_line = line.end(), is_full
        yield spans


def _named_values(text: str) -> Iterator[_Span]:
    # Unlike str.lower, this keeps every offset.
    lower = text.encode("ascii", "replace").lower().decode()
    for found in _literals(_QUERY, lower):
        value = text[found.start(1) : found.end(1)]
        in_query = _QUERY_NAME.search(lower, max(found.start() - 32, 0), found.start(1))
        if in_query and (len(value) >= 16 or _has_digit(value)):
            yield found.span(1)
    for found in _literals(_AUTHORIZATION, lower):
        value = text[found.start(2) : found.end(2)]
        is_literal = _has_digit(value) or len(value) >= 20 or found[1] == "basic"
        if _is_random(value) or (found[1] and is_literal and not re.fullmatch("[A-Z_]+", value)):
            yield found.span(2)
    for found in _literals(_BEARER, lower):
        if _is_random(text[found.start(1) : found.end(1)]):
            yield found.span(1)
    for name, pattern in zip(_NAMES, _ASSIGNMENTS, strict=True):
        for found in _literals(pattern, lower):
            start, end = found.span(1 if found[1] else 2)
            value, at = text[start:end], found.start()
            if name == "key" and not _KEY_KIND.search(text, max(at - 16, 0), at + 3):
                continue
            if _IDENTIFIER.fullmatch(value) and not (found[1] and len(value) >= 32):
                continue
            is_password = lower.startswith(("passw", "passphrase", "pwd"), at)
            if _is_random(value) or (is_password and _is_password(value, bool(found[1]))):
                yield start, end


def _literals(pattern: re.Pattern[str], text: str) -> Iterator[re.Match[str]]:
    return (hit for hit in pattern.finditer(text) if not text.startswith(_CODE_FOLLOWS, hit.end()))


def _has_digit(value: str) -> bool:
    return any(map(str.isdigit, value))


def _is_random(value: str) -> bool:
    """Names are made of words; generated text changes case or kind every few characters."""
    if len(value) < 16 or len(set(value)) < 8 or " " in value or "://" in value:
        return False
    if sum(map(len, _WORD.findall(value))) > 0.5 * len(value):
        return False
    pieces = _PIECE.findall(value)
    length = sum(map(len, pieces))
    if not _has_digit(value):
        return length > 0.9 * len(value) and length < 2.8 * len(pieces)
    is_one_run = len(value) >= 24 and value.isalnum() and (value.islower() or value.isupper())
    return length > 0.75 * len(value) and (is_one_run or length < 3.5 * len(pieces))


def _is_password(value: str, is_quoted: bool) -> bool:
    is_mixed = _has_digit(value) and value not in (value.lower(), value.upper())
    is_name = value.isidentifier() and len(value) >= 2 * len(_PIECE.findall(value))
    return is_mixed and not value.startswith(("$", "%")) and (is_quoted or not is_name)


def _replace(text: str, spans: list[_Span]) -> Masked:
    kept: list[str] = []
    lines: list[int] = []
    done = 0
    number, line_end, first_free = 0, -1, 0
    for start, end in spans:
        while start < end:
            if start > line_end:
                number += text.count("\n", line_end + 1, start) + 1
                line_start = text.rfind("\n", 0, start) + 1
                line_end = found if (found := text.find("\n", start)) >= 0 else len(text)
                structure = _STRUCTURE.match(text, line_start)
                first_free = structure.end() if structure else line_start
            first, last = max(start, first_free), min(end, line_end)
            if last > max(first, done) and not _touches_mask(text, first, last):
                # Overlapping secrets share one mask.
                if first > done or not kept:
                    kept += [text[done:first], MASK]
                lines.append(number)
                done = last
            start = line_end + 1
    return Masked("".join([*kept, text[done:]]), tuple(lines))


def _touches_mask(text: str, start: int, end: int) -> bool:
    reach = len(MASK) - 1
    return text.find(MASK, max(start - reach, 0), end + reach) >= 0


_CREDENTIAL_NAME = re.compile(
    r"(?:^|_)(?:API_?KEY|TOKEN|PASS|PAT|CREDENTIALS?|ACCESS_KEY_ID)$|_KEY$|_PWD$"
    r"|(?:^|_)SECRET|PASSW(?:OR)?D|PASSPHRASE",
    re.IGNORECASE,
)
_POINTER_NAME = re.compile(r"_(?:FILE|PATH|DIR|NAME|ENV|URL)$", re.IGNORECASE)
# A few plain words or a short number, such as "ollama", "not-needed" or "3600".
_PLAIN_VALUE = re.compile(r"(?:(?:[A-Z]?[a-z]{1,12}+|[A-Z]{1,12}+)(?:[-_ ]|$)){1,3}|\d{1,8}")
_LONGEST_PLAIN = 16
_PASSWORD_IN_SETTING = re.compile(r"(?:://[^/@:\s]*:(?=[^/@\s]+@)|[?&]password=)([^/@&\s]+)")


def secret_values(environ: Mapping[str, str], names: Iterable[str] = ()) -> list[str]:
    """The values of the named variables, and of those that look like credentials."""
    named = set(names)
    values = {
        value.strip()
        for name, value in environ.items()
        if name in named or (_CREDENTIAL_NAME.search(name) and not _POINTER_NAME.search(name))
    }
    values |= set(_PASSWORD_IN_SETTING.findall("\n".join(environ.values())))
    return sorted(
        value
        for value in values
        if len(value) >= _SHORTEST_KNOWN
        and not (len(value) <= _LONGEST_PLAIN and _PLAIN_VALUE.fullmatch(value))
    )


_SECRET_PATH = re.compile(
    r"/(?:\.git|\.ssh|\.gnupg|\.aws)/|/(?:\.kube/config|\.docker/config\.json)$"
    r"|/(?:\.git|\.env(?:[._-][^/]*)?|\.envrc|[._]netrc|\.npmrc|\.pypirc|\.pgpass|\.htpasswd"
    r"|\.git-credentials|\.dockercfg|\.s3cfg|\.boto|\.vault-token|kubeconfig|\.?credentials"
    r"|id_(?:rsa|dsa|ecdsa|ed25519)[^/.]*)$"
    r"|[/._-](?:secrets?|credentials)\.(?:json|ya?ml|toml|ini|xml|csv|txt|properties)$"
    r"|/(?:service[-_]?account|client_secret)[^/]*\.json$"
    r"|\.(?:env|pem|key|p8|p12|pfx|ppk|jks|keystore|kdbx|tfvars|tfstate(?:\.backup)?)$"
)
_SAMPLE_SUFFIXES = (".example", ".sample", ".template", ".dist")


def is_secret_path(path: str) -> bool:
    """Whether files of this name usually hold credentials."""
    path = "/" + path.replace("\\", "/").lower()
    is_sample = path.endswith(_SAMPLE_SUFFIXES) and "/.git/" not in path
    return not is_sample and bool(_SECRET_PATH.search(path))
