"""What a target is, which families its prompts were written for, and which reviewer suits it."""

import re
from collections.abc import Collection, Iterator, Sequence
from pathlib import PurePosixPath
from typing import NamedTuple

from crossjudge.nodes.blindspot.rules.skills import BrokenSkillError, front_matter
from crossjudge.state.blindspot import ArtifactType, Mark, Reviewer, ReviewerCategory, TargetKind
from crossjudge.text.documents import Texts
from crossjudge.text.families import infer_family
from crossjudge.text.wording import listed

DEFAULT_FOCUS = "quality, security, correctness and completeness"

_AUDITS = re.compile(
    r"review|audit|critic|critiq|inspect|assess|check|examin|scrutin|lint|adversar|red.team"
    r"|\b(?:finds?|looks? for|vets?)\b"
)
_SUBJECTS: dict[ReviewerCategory, re.Pattern[str]] = {
    "skill-tool": re.compile(r"(?<!this )skill|mcp|\bplugin|\bprompt|agent (?:def|instr)"),
    "code": re.compile(r"code|project|\b(?:full|critical|repo|diff|pr\b|pull request|bug|secur)"),
}


_FILES_FOR = {
    "skill.md": "anthropic",
    "claude.md": "anthropic",
    "claude.local.md": "anthropic",
    "agents.md": "openai",
    "gemini.md": "google",
    "qwen.md": "qwen",
}


_FOLDERS_FOR = {".claude": "anthropic", ".codex": "openai", ".gemini": "google", ".qwen": "qwen"}


_PROJECT_MARKS = re.compile(
    r"\.git|\.hg|pyproject\.toml|setup\.(?:py|cfg)|requirements\.txt|package\.json|deno\.json"
    r"|Cargo\.toml|go\.mod|pom\.xml|build\.gradle(?:\.kts)?|Gemfile|composer\.json|mix\.exs"
    r"|CMakeLists\.txt|Makefile|Package\.swift|pubspec\.yaml|DESCRIPTION|.+\.(?:sln|csproj|cabal)"
)


_NOT_A_SERVER = re.compile(r"\.(?:md|mdx|rst|txt)$|(?:^|/)(?:tests?|__tests__)/|\.(?:test|spec)\.")


_MCP = re.compile(r"mcp|modelcontextprotocol", re.IGNORECASE)


_MCP_TOOL = re.compile(
    r"^[ \t]*(?:@[\w.]+\.(?:tool|list_tools|call_tool)\b|#\[tool\b|\[McpServerTool|@McpTool\b)"
    r"|\.(?:tool|registerTool|add_?[tT]ool|AddTool)\(|setRequestHandler\(\s*(?:List|Call)Tools?"
    r"|\bon_(?:list_tools|call_tool)=|[\"']tools/list[\"']",
    re.MULTILINE,
)


_ADDRESSED = re.compile(r"\byou(?: are|'re) (?:an? )?([\w.-]{1,40})", re.IGNORECASE)


_CHOSEN_MODEL = re.compile(r"model[\"']?\s{0,3}[=:]\s{0,3}[\"']([\w./:@-]{1,100})", re.IGNORECASE)


_PROMPT = re.compile(r"(?:messages|system|prompt|instructions|contents)[\"']? ?[=:]", re.IGNORECASE)


class Kind(NamedTuple):
    artifact_type: ArtifactType
    category: ReviewerCategory
    # A suggested reviewer's name holds one of these.
    words: tuple[str, ...]
    description: str


class Suggestion(NamedTuple):
    reviewer: Reviewer
    reason: str


KINDS: dict[TargetKind, Kind] = {
    "skill": Kind("skill", "skill-tool", ("skill",), "is a skill"),
    "mcp-server": Kind("mcp-server", "skill-tool", ("mcp",), "defines MCP tools"),
    "instructions": Kind("other", "skill-tool", ("skill",), "is instructions for an agent"),
    "project": Kind("codebase", "code", ("full", "project"), "is a whole project"),
    "code": Kind("codebase", "code", ("critical", "code-review"), "is a piece of a project"),
}


def kind_of(place: PurePosixPath, top: Collection[str] | None, texts: Texts) -> TargetKind:
    """`top` names what a folder holds directly, and is None for a file. The paths of `texts`
    are relative to the target's own folder."""
    if "skill.md" in (name.lower() for name in ([place.name] if top is None else top)):
        return "skill"
    if any(_defines_tools(path, text) for path, text in texts.items()):
        return "mcp-server"
    folder = place.parent if top is None else place
    if all(_written_for(folder / path, text, any_file=True) for path, text in texts.items()):
        return "instructions"
    return "project" if any(map(_PROJECT_MARKS.fullmatch, top or ())) else "code"


def prompts_in(base: PurePosixPath, texts: Texts) -> list[Mark]:
    """The first file that holds a prompt for each family."""
    marks: dict[str, Mark] = {}
    for path, text in texts.items():
        for family in _audience(base / path, text):
            marks.setdefault(family, Mark(family=family, where=path))
    return list(marks.values())


def category_of(name: str, description: str) -> ReviewerCategory:
    """By the name, then the description. A skill for making things is no kind of reviewer."""
    plugin, _, own = name.lower().rpartition(":")
    if description and not _AUDITS.search(f"{name} {description}".lower()):
        return "unknown"
    for words in (own, description.lower(), plugin):
        for category, subject in _SUBJECTS.items():
            if subject.search(words):
                return category
    return "unknown"


def named(name: str, reviewers: Sequence[Reviewer]) -> list[Reviewer]:
    """Several, if the name is ambiguous. A built-in one gives way to the user's."""
    if whole := [each for each in reviewers if each.name == name]:
        return whole
    short = [each for each in reviewers if ":" in each.name and each.name.split(":", 1)[1] == name]
    return [each for each in short if each.source != "built-in"] or short


def suggest(kind: TargetKind, reviewers: Sequence[Reviewer]) -> Suggestion | None:
    row = KINDS[kind]
    other: ReviewerCategory = "code" if row.category == "skill-tool" else "skill-tool"
    about = f"The target {row.description}"
    if best := _best(reviewers, row.category, row.words):
        if word := next((word for word in row.words if word in best.name.lower()), None):
            return Suggestion(best, f"{about}, and this is the shortest name with '{word}' in it.")
        wanted = listed([f"'{word}'" for word in row.words])
        reason = f"{about}. No name has {wanted} in it, so this is the first for {row.category}."
        return Suggestion(best, reason)
    if best := _best(reviewers, other, KINDS["code" if other == "code" else "skill"].words):
        reason = f"{about}. There is no {row.category} reviewer, so this is the best for {other}."
        return Suggestion(best, reason)
    return None


def _audience(path: PurePosixPath, text: str) -> Iterator[str]:
    models = _CHOSEN_MODEL.findall(text) if _PROMPT.search(text) else []
    names = (n.lower().rstrip(".") for n in dict.fromkeys((*_ADDRESSED.findall(text), *models)))
    named = ("openai" if n in ("chatgpt", "gpt", "codex") else infer_family(n) for n in names)
    yield from filter(None, (_written_for(path, text, any_file=False), *named))


def _written_for(path: PurePosixPath, text: str, *, any_file: bool) -> str | None:
    """The family whose agent takes this file as instructions."""
    is_prose = path.suffix.lower() == ".md"
    for folder in reversed(_own_folders(path)) if any_file or is_prose else ():
        if folder in _FOLDERS_FOR:
            return _FOLDERS_FOR[folder]
    if family := _FILES_FOR.get(path.name.lower()):
        return family
    return "anthropic" if is_prose and _defines_agent(path, text) else None


def _own_folders(path: PurePosixPath) -> tuple[str, ...]:
    """An agent's work tree, as in .claude/worktrees/NAME, holds an ordinary project."""
    folders = path.parts[:-1]
    return folders[folders.index("worktrees") :] if "worktrees" in folders else folders


def _defines_agent(path: PurePosixPath, text: str) -> bool:
    try:
        fields, _ = front_matter(text)
    except BrokenSkillError:
        return path.parent.name == "agents"
    is_placed = path.parent.name == "agents" or bool({"tools", "model"} & fields.keys())
    return is_placed and bool({"name", "description"} & fields.keys())


def _defines_tools(path: str, text: str) -> bool:
    if _NOT_A_SERVER.search(path):
        return False
    if path.endswith(".json"):
        return '"tools"' in text and '"inputSchema"' in text
    return bool(_MCP.search(text) and _MCP_TOOL.search(text))


def _best(
    reviewers: Sequence[Reviewer], category: ReviewerCategory, words: Sequence[str]
) -> Reviewer | None:
    def rank(each: Reviewer) -> tuple[bool, int, str]:
        return not any(word in each.name.lower() for word in words), len(each.name), each.name

    return min((each for each in reviewers if each.category == category), key=rank, default=None)
