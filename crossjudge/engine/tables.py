"""What one version of a protocol's log must look like, and the pieces that tables share.

A table describes runs that are already stored, so it repeats a few rules instead of importing
them: today's may change. A new version gets a new table, and what is here stays as it is.
"""

import json
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from hashlib import sha256
from typing import NamedTuple

from crossjudge.engine.record import Call, Pass, Record, require
from crossjudge.state.base import Json
from crossjudge.state.listings import CheckStatus

CheckResult = tuple[CheckStatus, str]

# Where a graph's edges begin and end.
START, END = "__start__", "__end__"

SHARED_TEMPLATES = {
    "answer_now": "f68164f10e8213aa",
    "answer_too_early": "c1a06dfae0d9962b",
    "not_read": "a4322fa51de94178",
    "read_by_request": "cf9d5dd30bce8011",
    "read_with_tools": "27d951463628014c",
    "reminder": "a9870df4de199487",
}
REPOSITORY_TOOLS = ("0667049fc7f3cdfb", "4f1c62bff25ac0ad", "cd251c8169d55ca0", "853a97341deb19ae")
SEVERITIES = ("critical", "important", "minor")
VOTES = ("confirm", "refute", "abstain")

NOT_ASKED: CheckResult = ("not_applicable", "No model was asked.")
ONE_FAMILY: CheckResult = ("not_applicable", "Not independent, as the report says: one family sat.")

_WITHHELD = "[a reviewer]"
_HUNK = re.compile(r"@@ -\d+(?:,(\d+))? \+\d+(?:,(\d+))? @@")
_EXTENT = re.compile(r", lines \d+-\d+ of \d+(?= <==$)")


class Expected(NamedTuple):
    """What a sealed pass's rulings come to."""

    blocks: bool
    # False if a seat failed, a ruling is missing or the last step never ran.
    whole: bool


def _repository_output(call: Call, output: str) -> bool:
    return output in call.results("tool")


class Table(NamedTuple):
    # Versions whose logs look alike share a table.
    versions: Collection[int]
    # From the first node on: its stage, and the nodes that may follow it.
    nodes: Mapping[str, tuple[str, Sequence[str]]]
    # For a node that fans out or may be left out: its branches, or [""] if it runs once.
    branches: Mapping[str, Callable[[Pass], Iterable[str]]]
    # The `short_hash` of each template, and of each schema of a tool or a reply.
    templates: Mapping[str, str]
    schemas: Collection[str]
    # For each node that asks: the seat, and all that it may see. `same_subject` checks the subject.
    views: Mapping[str, Callable[[Call], tuple[str, Json]]]
    # Holds the report against the rulings, and those against the replies.
    verdict: Callable[[Pass], Expected]
    checks: Mapping[str, Callable[[Record], CheckResult]]
    # The fields of views that are not fenced.
    instructions: Collection[str] = ()
    # Whether a text that a tool gave to the seat comes from the step's recorded effects.
    is_tool_output: Callable[[Call, str], bool] = _repository_output


def hashed(text: str) -> str:
    return sha256(text.encode()).hexdigest()


def short_hash(text: str) -> str:
    return hashed(text.replace("\r\n", "\n"))[:16]


def fence(label: str, text: str) -> list[str]:
    mark = f"{label}-{hashed(text)[:20]}"
    return [f"<<<{mark}\n", text, ("" if text.endswith("\n") else "\n") + f"{mark}>>>"]


def once_if(condition: object) -> list[str]:
    return [""] if condition else []


def in_parts(name: str, count: int) -> list[str]:
    """The branches of one seat, on a subject of `count` parts."""
    return [name] if count == 1 else [f"{name}/{number}" for number in range(1, count + 1)]


def reaches(severity: str, threshold: str) -> bool:
    return threshold != "never" and SEVERITIES.index(severity) <= SEVERITIES.index(threshold)


def names_seat(text: str, seat: Json, *, unless_in: str = "") -> bool:
    """Whether the text holds the seat's model or family, other than a name that `unless_in` has."""
    model = seat["model"] or ""
    bare = model.rpartition("/")[2]
    return any(
        re.search(rf"(?<!\w){re.escape(name)}(?!\w)", text, re.IGNORECASE)
        and name.lower() not in unless_in.lower()
        for name in (model, "" if bare.isalpha() else bare, seat["family"])
        if len(name) > 2
    )


def anonymous(call: Call, shown: Json, said: Json, seat: Json, subject: str) -> Json:
    """The fields `said`, as `shown` has them: the same texts, with the seat's names withheld."""
    for field, text in said.items():
        if not text:
            call.require(shown[field] == text)
            continue
        first, *rest = pieces = shown[field].split(_WITHHELD)
        position = len(first)
        for piece in rest:
            position = text.find(piece, position + 1)
            call.require(position >= 0)
            position += len(piece)
        call.require(text.startswith(first) and text.endswith(rest[-1]) if rest else text == first)
        call.require(not any(names_seat(piece, seat, unless_in=subject) for piece in pieces))
    return {field: shown[field] for field in said}


def neutral_id(*key: object) -> str:
    return "F" + hashed("\0".join(map(str, key)))[:10]


def neutral(call: Call, id: str) -> str:
    """The id, which must say nothing of its finder."""
    call.require(re.fullmatch(r"F[0-9a-f]{10}", id))
    return id


def picked(source: Json, *fields: str) -> Json:
    return {field: source[field] for field in fields}


def shown_whole(record: Record, field: str, text: str) -> CheckResult:
    """`same_subject`, for the views that have `field`."""
    shown = record.shown_sha256
    require(hashed(text) == shown, f"The stored {field} does not match shown_sha256.")
    calls = [call for call in record.calls if field in call.view]
    for call in calls:
        require(call.view[field] == text and text in call.prompt, _other_bytes(call))
    detail = f"Every seat that saw the {field} was shown {shown[:12]}."
    return ("held", detail) if calls else NOT_ASKED


def require_parts(
    record: Record, field: str, part_of: Callable[[Call], int], whole: str, needed: Iterable[str]
) -> None:
    """However `whole` was split, seats saw the same parts, which hold only lines of it. A complete
    run showed every line that is `needed`."""
    lines = {"", *_trimmed(whole)}
    parts: dict[tuple[str | None, int], str] = {}
    shown: set[str] = set()
    for call in (each for each in record.calls if field in each.view):
        # Other code may have split it otherwise.
        key, text = (call.within.settings.get("source_digest"), part_of(call)), call.view[field]
        if key not in parts:
            shown |= (own := set(_trimmed(text)))
            added = (line for line in own - lines if not _HUNK.fullmatch(line))
            require(all(_EXTENT.sub("", line) in lines for line in added), _other_bytes(call))
        require(parts.setdefault(key, text) == text and text in call.prompt, _other_bytes(call))
    if any(each.report.get("complete") for each in record.passes):
        whole_shown = all(line.rstrip() in shown for line in needed)
        require(whole_shown, "The run is sealed as complete, but no seat saw some of the subject.")


def numbered_lines(text: str) -> list[str]:
    lines = text.removesuffix("\n").split("\n") if text else []
    return [f"{number}: {line}\n" for number, line in enumerate(lines, 1)]


def numbered_file(file: Json) -> str:
    name = file["path"] if file["path"].isprintable() else json.dumps(file["path"])
    return f"==> {name} <==\n" + "".join(numbered_lines(file["text"]))


def changed_lines(diff: str) -> Iterator[str]:
    old = new = 0
    for line in diff.split("\n"):
        if old > 0 or new > 0:
            old -= not line.startswith(("+", "\\"))
            new -= not line.startswith(("-", "\\"))
            if line.startswith(("+", "-")):
                yield line
        elif header := _HUNK.match(line):
            old, new = (int(count or 1) for count in header.groups())


def require_answer(within: Pass, step: str, fits: Callable[[Json], object] = bool) -> None:
    """The step's seat answered, and an answer that is bare JSON `fits` what the step recorded."""
    answered = any(answer is None or fits(answer) for answer in within.answers(step))
    require(answered, f"The state after {step} does not follow from the recorded replies.")


def is_taken(said: object, recorded: Collection[str], words: Collection[str]) -> bool:
    """A word that is not one of `words` may be a synonym of any of them."""
    return said in recorded or said not in words


def is_copy(said: str, recorded: str) -> bool:
    """Broken characters are replaced on the way, so only a text in ASCII is compared."""
    return said == recorded or not said.isascii()


def require_findings(within: Pass, step: str, findings: Sequence[Json]) -> None:
    def fits(answer: Json) -> bool:
        return len(answer["findings"]) == len(findings) and all(
            is_taken(said["severity"], [taken["severity"]], SEVERITIES)
            for said, taken in zip(answer["findings"], findings, strict=True)
        )

    require_answer(within, step, fits)


def require_rulings(
    within: Pass, step: str, key: str, rulings: Mapping[str, Collection[str]], words: Sequence[str]
) -> None:
    """For each id, the answers' list `key` holds one of the words that `rulings` gives."""
    answers = list(within.answers(step))
    said = [(str(i["id"]).strip(), i["verdict"]) for each in answers if each for i in each[key]]
    given = {id for id, word in said if id in rulings and is_taken(word, rulings[id], words)}
    follows = None in answers or given == rulings.keys()
    require(follows, f"The state after {step} does not follow from the recorded replies.")


def require_reported(reported: Iterable[Json], expected: Mapping[str, Json]) -> None:
    """The report lists exactly these ids, and each has the expected fields."""
    listed = list(reported)
    same = sorted(each["id"] for each in listed) == sorted(expected)
    require(same, "The sealed report does not list what the steps recorded.")
    for each in listed:
        follows = each.items() >= expected[each["id"]].items()
        require(follows, f"The sealed report's {each['id']} does not follow from the rulings.")


def require_fields(within: Pass, **expected: object) -> None:
    for field, value in expected.items():
        problem = f"The sealed report's {field} does not follow from the log."
        require(within.report[field] == value, problem)


def _trimmed(text: str) -> list[str]:
    return [line.rstrip() for line in text.split("\n")]


def _other_bytes(call: Call) -> str:
    return f"{call.step} was shown other bytes than the rest."
