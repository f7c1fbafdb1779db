"""Which stored values a table's cell, or a sentence, names."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property, lru_cache
from itertools import chain
from pathlib import PurePosixPath

from crossjudge.doccheck.numbers.claims import Claim
from crossjudge.doccheck.numbers.numerals import MEASURES, vocabulary
from crossjudge.doccheck.numbers.passages import Cell
from crossjudge.doccheck.numbers.records import FIELD_SEPARATOR
from crossjudge.doccheck.numbers.support import Pool, Selection

Name = tuple[str, ...]

_UNITS = MEASURES | vocabulary("pct percent pp")
_FILLERS = vocabulary("a an the of in on at to is was and or for by with per n num value count")
_STATISTICS = vocabulary("mean avg average median total overall final score rate")
_SHORT_FORMS = {"acc": "accuracy", "prec": "precision", "err": "error", "pval": "p"}
_CLAUSE_BREAKS = vocabulary(", ; and but while whereas")
_WORD = re.compile(r"[^\W\d_]+|\d+(?:\.\d+)?|\+")
_REACH = 300


def _stem(word: str) -> str:
    word = _SHORT_FORMS.get(word, word)
    if len(word) < 4 or word.endswith("ss"):
        return word
    return re.sub(r"(?<=...)(?:ies|ied|es|ed|[esy])$", "", word)


@lru_cache(maxsize=4096)
def name_of(label: str) -> Name:
    """`Latency (ms)`, `latency_ms` and `latencyMs` are one name."""
    words = _WORD.findall(re.sub(r"(?<=[a-z]{2})(?=[A-Z][a-z])", " ", label).lower())
    # A lone letter is more often a size, as in `vit-l`, than a unit.
    while len(words) > 1 and words[-1] in _UNITS and (len(words[-1]) > 1 or words[-1] == "s"):
        words.pop()
    if words[:1] == ["top"] and words[2:] in (["accuracy"], ["acc"]):
        words.pop()
    return tuple(map(_stem, words))


class Names:
    def __init__(self, pool: Pool) -> None:
        self._pool = pool
        self._cells: dict[tuple[tuple[Name, ...], tuple[Name, ...]], Selection | None] = {}
        self._selections: dict[tuple[Name, ...], Selection] = {}
        self._columns: dict[Name, set[int]] = {}

    def of_cell(self, cell: Cell) -> Selection | None:
        labels = [text for n, text in enumerate(cell.row) if n != cell.column and _is_label(text)]
        if cell.column and not _is_label(cell.row[0]) and cell.row[0]:
            labels += [f"{cell.first_heading} {cell.row[0]}", *([] if labels else cell.row[:1])]
        rows = tuple(name for label in labels if (name := self._known(label)))
        rows += tuple(name for label in cell.groups if rows and (name := self._known(label)))
        columns = tuple(self._known(text) or name_of(_unbracketed(text)) for text in cell.headings)
        if (rows, columns) not in self._cells:
            self._cells[rows, columns] = self._crossing(rows, columns)
        if self._cells[rows, columns] or not (labels and columns):
            return self._cells[rows, columns]
        return self._flat_or_lacking([name_of(_unbracketed(each)) for each in labels], columns[-1])

    def _flat_or_lacking(self, rows: Sequence[Name], column: Name) -> Selection | None:
        """One key may name both, as `heron_f1` does. A result that is missing supports nothing."""
        words = frozenset(_telling((*chain(*rows), *column)))
        if words > {*_telling(column)} and (found := self._keys_by_words.get(words)):
            return self._pool.select(found)
        is_lacking = any({*rows} <= place for place in self._gaps.get(column, ()))
        return self._pool.select(()) if is_lacking else None

    def of_sentence(self, text: str, claim: Claim) -> tuple[Selection, bool] | None:
        """The values under the key named nearest, and whether all of that key was named."""
        distances = _distances(text, claim)
        named = [
            name
            for word in distances
            for name in self._by_rarest_word.get(word, ())
            if all(each in distances for each in _telling(name))
        ]
        named.sort(key=lambda name: (min(distances[w] for w in _telling(name)), -len(name), name))
        keys = [name for name in named if name in self._keys]
        words = [
            word for word in sorted(distances, key=distances.__getitem__) if word in self._key_words
        ]
        if keys and min(distances[word] for word in _telling(keys[0])) <= distances[words[0]] + 3:
            chosen, start, whole = keys[0], self._keys[keys[0]], True
        elif words:
            chosen, start, whole = ("", words[0]), self._key_words[words[0]], False
        else:
            return None
        filters = [
            name for name in named if name != chosen and not start.isdisjoint(self._labels[name])
        ]
        cached = (chosen, *filters)
        if cached not in self._selections:
            narrowed = _narrowed(start, (self._labels[name] for name in filters))
            self._selections[cached] = self._pool.select(narrowed)
        return self._selections[cached], whole

    def _crossing(self, rows: Sequence[Name], columns: Sequence[Name]) -> Selection | None:
        if not rows or not columns:
            return None
        if columns[-1] in (("valu",), ("result",)) and rows[0] in self._keys:
            return self._pool.select(
                _narrowed(self._keys[rows[0]], map(self._labels.__getitem__, rows))
            )
        in_row = _narrowed(self._labels[rows[0]], (self._labels[name] for name in rows[1:]))
        *groups, column = columns
        found = in_row & self._labels.get(column, set()) or in_row & self._containing(column)
        if not found or column in rows:
            return None
        return self._pool.select(_narrowed(found, (self._labels.get(n, set()) for n in groups)))

    def _containing(self, column: Name) -> set[int]:
        """`Accuracy` also names `test_accuracy`, and `Mean accuracy` names `accuracy`."""
        if column not in self._columns:
            words = [self._key_words.get(word, set()) for word in _telling(column)]
            self._columns[column] = set.intersection(*words) if words else set()
        return self._columns[column]

    def _known(self, label: str) -> Name | None:
        for name in (name_of(label), name_of(_unbracketed(label))):
            if name in self._labels:
                return name
            if joined := self._by_letters.get("".join(name)):
                return joined
        return None

    @cached_property
    def _labels(self) -> dict[Name, set[int]]:
        """Every key, label and file name on the way to each value."""
        by_text: dict[str, list[int]] = defaultdict(list)
        for index, field in enumerate(self._pool.fields):
            for part in field.split(FIELD_SEPARATOR):
                if part[:1] != "[":
                    by_text[part].append(index)
        start = 0
        for each in self._pool.evidence:
            path = PurePosixPath(each.source)
            for part in {path.stem, path.parent.name}:
                by_text[part] += range(start, start + len(each.values))
            start += len(each.values)
        return _by_name(by_text)

    @cached_property
    def _keys(self) -> dict[Name, set[int]]:
        """Each value's own key: the last, or the last two where the last is like `mean`."""
        by_text: dict[str, list[int]] = defaultdict(list)
        for index, field in enumerate(self._pool.fields):
            for part in reversed(field.split(FIELD_SEPARATOR)):
                if part[:1] != "[" and (part[:1] != "(" or field.endswith(("\tvalue", part))):
                    by_text[part].append(index)
                    if part.lower() not in ("mean", "value", "avg", "median"):
                        break
        return _by_name(by_text)

    @cached_property
    def _key_words(self) -> dict[str, set[int]]:
        words: dict[str, set[int]] = defaultdict(set)
        for name, indexes in self._keys.items():
            for word in _telling(name):
                words[word] |= indexes
        return dict(words)

    @cached_property
    def _keys_by_words(self) -> dict[frozenset[str], set[int]]:
        return {frozenset(_telling(name)): indexes for name, indexes in self._keys.items()}

    @cached_property
    def _gaps(self) -> dict[Name, set[frozenset[Name]]]:
        """For each key, the names on the way to each place where it holds no number."""
        gaps = defaultdict(set)
        for field in (field for each in self._pool.evidence for field in each.gaps):
            *path, key = field.split(FIELD_SEPARATOR)
            gaps[name_of(key)].add(frozenset(name_of(part) for part in path if part[:1] != "["))
        return gaps

    @cached_property
    def _by_letters(self) -> dict[str, Name]:
        return {"".join(name): name for name in self._labels}

    @cached_property
    def _by_rarest_word(self) -> dict[str, list[Name]]:
        counts = Counter(word for name in self._labels for word in name)
        names = defaultdict(list)
        for name in self._labels:
            if words := _telling(name):
                names[min(words, key=counts.__getitem__)].append(name)
        return names


_STEMMED_FILLERS = frozenset(map(_stem, _FILLERS))
_STEMMED_STATISTICS = frozenset(map(_stem, _STATISTICS))


def _telling(name: Name) -> list[str]:
    words = [word for word in name if word not in _STEMMED_FILLERS]
    return [word for word in words if word not in _STEMMED_STATISTICS] or words


def _by_name(by_text: dict[str, list[int]]) -> dict[Name, set[int]]:
    names: dict[Name, set[int]] = {}
    for text, indexes in by_text.items():
        if name := name_of(text):
            names.setdefault(name, set()).update(indexes)
    return names


def _narrowed(indexes: set[int], filters: Iterable[set[int]]) -> set[int]:
    for each in filters:
        indexes = indexes & each or indexes
    return indexes


def _is_label(text: str) -> bool:
    return bool(re.match(r"\W*[^\W\d]|\d+[A-Za-z]", text))


def _unbracketed(label: str) -> str:
    return re.sub(r"\([^()]*\)|\[[^\[\]]*\]|\^\{[^{}]*\}", " ", label)


def _distances(text: str, claim: Claim) -> dict[str, float]:
    """How far each word of the claim's sentence is from it."""
    stop = r"[.!?](?=\s+[^\sa-z])"
    before = re.split(stop, text[max(claim.start - _REACH, 0) : claim.start + 1])[-1][:-1]
    after = re.split(stop, text[claim.number.end : claim.number.end + _REACH])[0]
    distances: dict[str, float] = {}
    for side, step, distance in ((before, -1, 0.0), (after, 1, 0.5)):
        tokens = re.findall(r"\d[\d.,]*\d|[^\W_]+|[,;]", side)
        for place in range(len(tokens))[::step]:
            token = tokens[place]
            distance += 4 if token.lower() in _CLAUSE_BREAKS else 1
            # In "on 640 scans", the scans belong to the 640.
            taken = place > 0 and tokens[place - 1][0].isdecimal()
            for word in name_of(token):
                far = distance + 20 * (taken or word[0].isdecimal())
                distances[word] = min(far, distances.get(word, far))
    return distances
