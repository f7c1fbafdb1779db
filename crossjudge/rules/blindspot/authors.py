"""Who wrote a target, from commit trailers and the marks that tools leave."""

import re
from collections.abc import Iterable, Iterator

from crossjudge.rules.families import infer_family
from crossjudge.rules.texts import Texts
from crossjudge.state.blindspot import Authorship, Mark

_CREDIT = re.compile(
    r"^(?:author|(?:co-authored|co-developed|assisted|generated|written)-by|made-with):(.{1,200})",
    re.IGNORECASE | re.MULTILINE,
)
_TOOL_MARK = re.compile(
    r"^[^\w\n]{0,20}(?:this \w+ was |code |auto-?|ai-)?(?:generated|written|created|authored)"
    r" (?:by|with|using) (.{1,60})",
    re.IGNORECASE | re.MULTILINE,
)
_HEAD_OF_FILE = 2_000
# Claude, Gemma and Kimi are people's names too, so a credit needs more than the name.
_MACHINE = re.compile(
    r"^[^<]*(?:\d|\b(?:code|cli|opus|sonnet|haiku|codex|chatgpt|copilot|cursor|ai|llm)\b)"
    r"|^\W*\w+\W*$",
    re.IGNORECASE,
)
_NO_PERSON = re.compile(r"<no-?reply@|@(?:anthropic|openai|google)\.com>|\[bot\]")
_OPENAI = re.compile(r"\b(?:codex|chatgpt|openai)\b", re.IGNORECASE)
_ANY_MODEL = re.compile(
    r"\b(?:copilot|cursor(?:agent)?|aider|devin-ai|windsurf|cline|opencode|openhands|ampcode)\b"
    r"|^\W*(?:an? )?(?:ai|llm)\b",
    re.IGNORECASE,
)


def authorship(commits: Iterable[tuple[str, str]], texts: Texts) -> Authorship:
    """`commits` are ids with their messages, each after a line "Author: NAME <ADDRESS>".

    No mark does not mean no model, so it leaves the author unknown.
    """
    marks: dict[str | None, Mark] = {}
    for where, credit in _credits(commits, texts):
        if (family := _family(credit)) or _ANY_MODEL.search(credit):
            marks.setdefault(family, Mark(family=family, where=where))
    return Authorship(marks=tuple(marks.values()))


def _credits(commits: Iterable[tuple[str, str]], texts: Texts) -> Iterator[tuple[str, str]]:
    for commit, message in commits:
        for credit in _CREDIT.findall(message):
            name = credit.partition("<")[0].strip()
            if _NO_PERSON.search(credit) or _ANY_MODEL.search(name) or _MACHINE.search(credit):
                yield f"commit {commit}", name
        yield from ((f"commit {commit}", mark) for mark in _TOOL_MARK.findall(message))
    for path, text in texts.items():
        marks = _TOOL_MARK.findall(text[:_HEAD_OF_FILE])
        yield from ((f"a mark in {path}", mark) for mark in marks if _MACHINE.search(mark))


def _family(credit: str) -> str | None:
    name = "-".join(re.split(r"\]\(|https?:", credit)[0].split())
    return infer_family(name) or ("openai" if _OPENAI.search(credit) else None)
