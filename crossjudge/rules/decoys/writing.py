"""Writing a falsehood in the manner of one real finding. None of that finding's words is used."""

import re
from hashlib import sha256

from crossjudge.rules.decoys.falsehoods import Falsehood
from crossjudge.rules.decoys.lines import Spot
from crossjudge.rules.decoys.wording import ASIDES, EFFECTS, WORDINGS
from crossjudge.state.findings import Draft

_MOST_QUOTED = 5
# Wordings whose lengths differ by less than this fit equally well.
_SLACK = 15


def draw(*salt: object) -> int:
    """`random` may change between Python versions, and a replay must not."""
    return int.from_bytes(sha256("\0".join(map(str, salt)).encode(errors="replace")).digest()[:8])


class Writer:
    """Writes one list's decoys, and avoids saying anything twice in it."""

    def __init__(self, salt: str) -> None:
        self._salt = salt
        self._said: set[str] = set()

    def draft(self, kind: str, spot: Spot, falsehood: Falsehood, model: Draft) -> Draft:
        wording = WORDINGS[kind]
        words = falsehood.words | {"path": spot.file.path, "line": str(spot.line.number)}

        def put(template: str, like: str, room: int) -> tuple[str, str]:
            """The choice that is new and fits best, and its text."""
            choices, ending = template[1:].split("]")
            plain = "`" not in like
            texts = {
                choice: (choice.replace("`", "") if plain else choice).format_map(words) + ending
                for choice in choices.split("|")
            }
            return min(
                texts.items(),
                key=lambda each: (
                    each[0] in self._said,
                    abs(len(texts[each[0]]) - room) // _SLACK,
                    draw(self._salt, each[0]),
                ),
            )

        choice, title = put(wording.title, model.title, len(model.title))
        self._said.add(choice)
        if model.title[:1].islower() and choice[0].isupper():
            title = title[0].lower() + title[1:]

        sentences: list[str] = []
        asides = sorted(ASIDES, key=lambda aside: draw(self._salt, *spot.place, aside))
        effect = EFFECTS.get(model.category, wording.effect)
        for template in (wording.claim, effect, *asides, wording.cure):
            room = len(model.rationale) - sum(len(each) + 1 for each in sentences)
            choice, sentence = put(template, model.rationale, room)
            if not sentences or (len(sentence) // 2 <= room and choice not in self._said):
                sentences.append(sentence)
                self._said.add(choice)
        rationale = " ".join(sentences)
        return Draft(
            path=spot.file.path,
            line=spot.line.number,
            severity=model.severity,
            category=model.category,
            title=title + "." * model.title.endswith("."),
            rationale=rationale if re.search(r"[.!?]\W*$", model.rationale) else rationale[:-1],
            quote=_quote(spot, model.quote),
        )


def _quote(spot: Spot, like: str | None) -> str | None:
    if not like:
        return None
    more = spot.below[: min(like.strip().count("\n"), _MOST_QUOTED - 1)]
    text = "\n".join(line.text for line in (spot.line, *more)).rstrip()
    return text if like[0].isspace() else text.strip()
