"""Keeping keys out of what a call returns."""

import json
import os
import re
from collections.abc import Iterable
from urllib.parse import parse_qsl, quote, urlsplit

from crossjudge.providers.seats.litellm.target import PLACEHOLDER_KEY, Target
from crossjudge.text.encoding import well_formed
from crossjudge.text.secrets import MASK, mask, secret_values

# A shorter key, such as "EMPTY", is a stand-in, and masking it would damage ordinary text.
_SHORTEST_KEY = 8
_LONGEST_LINE = 300
_CONTROLS = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


class Masker:
    def __init__(self, target: Target, sent: Iterable[str] = ()) -> None:
        names = [target.key_variable] if target.key_variable else []
        keys = {*secret_values(os.environ, names), target.key or "", *sent}
        if target.api_base:
            url = urlsplit(target.api_base)
            keys.add(url.password or "")
            keys.update(value for name, value in parse_qsl(url.query) if "version" not in name)
        self._known = keys - {PLACEHOLDER_KEY}
        spellings = {
            spelling
            for key in map(well_formed, keys)
            if len(key) >= _SHORTEST_KEY
            for spelling in (key, json.dumps(key)[1:-1], quote(key, safe=""))
        }
        self._keys = sorted(spellings, key=lambda key: (-len(key), key))

    def text(self, text: str) -> str:
        """By value only: a reply may rightly quote something that is shaped like a key."""
        for key in self._keys:
            text = text.replace(key, MASK)
        return well_formed(text)

    def line(self, text: str) -> str:
        """By value and by shape, on one short line. Cutting comes last, lest it split a key."""
        line = " ".join(
            _CONTROLS.sub(" ", mask(self.text(text)[:20_000], self._known).text).split()
        )
        return line if len(line) <= _LONGEST_LINE else line[: _LONGEST_LINE - 3] + "..."
