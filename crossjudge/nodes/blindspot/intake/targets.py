"""Taking in the target: where it may lie, what it is and holds, and what ties it to a family."""

import os
import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from crossjudge.config.setup import HUMAN, Setup, author_named
from crossjudge.ledger.lookup import Location
from crossjudge.nodes.blindspot.intake.reviewers import Candidate
from crossjudge.nodes.blindspot.intake.skills import (
    BrokenSkillError,
    claude_home,
    existing,
    front_matter,
    real,
    references,
)
from crossjudge.nodes.blindspot.options import BlindspotOptions
from crossjudge.nodes.blindspot.rules import authorship
from crossjudge.providers.files import check_not_input
from crossjudge.providers.folders import RECORDS, Captured, capture_texts
from crossjudge.providers.git.objects import commits_touching
from crossjudge.state.blindspot import (
    Authorship,
    Mark,
    TargetKind,
    Ties,
)
from crossjudge.state.errors import UsageError
from crossjudge.text.documents import Texts
from crossjudge.text.encoding import well_formed
from crossjudge.text.families import infer_family
from crossjudge.text.globs import glob_matcher
from crossjudge.text.secrets import is_secret_path
from crossjudge.text.wording import listed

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


@dataclass(frozen=True)
class TakenTarget:
    # With its links resolved.
    path: Path
    captured: Captured
    # The target's own folder within the captured paths: empty, or ending in a slash.
    prefix: str
    kind: TargetKind


def take_target(setup: Setup, options: BlindspotOptions) -> TakenTarget:
    path, settings = _located(setup, options.target), setup.settings.config.blindspot
    folder, project = path if path.is_dir() else path.parent, real(setup.project.folder)
    # Paths start where a review's do, so that an editor or a forge can follow them.
    base = project if path.is_relative_to(project) else folder
    prefix = "" if folder == base else well_formed(f"{folder.relative_to(base).as_posix()}/")
    matches = glob_matcher([*settings.exclude, *options.exclude])
    report = real(Path(options.output)) if options.output else None
    if report:
        check_not_input(report, [path])

    def excluded(name: str) -> bool:
        return matches(name) or matches(name.removeprefix(prefix)) or base / name == report

    captured = capture_texts(path, base, excluded=excluded, most_bytes=settings.max_bytes)
    if not any(text.strip() for text in captured.texts.values()):
        left_out = [
            f"{e.path} ({captured.encodings.get(e.path, e.reason)})" for e in captured.unread
        ]
        left_out += [f"{each.path} ({each.reason})" for each in captured.skipped]
        why = f" Not read: {listed(left_out)}." if left_out else ""
        raise UsageError(
            f"The target {options.target} holds no readable text.{why}",
            "Name a text file, or a folder that holds some. Save text as UTF-8.",
        )
    setup.note_encodings(captured.encodings)
    own = {name.removeprefix(prefix): text for name, text in captured.texts.items()}
    return TakenTarget(path, captured, prefix, _kind_of(_as_agents_see(path), _top(path), own))


def author_of(setup: Setup, target: TakenTarget, named: str | None) -> Authorship:
    if named is None:
        commits = [] if setup.options.host else commits_touching(target.path)
        return authorship(commits, target.captured.texts)
    if (family := author_named(setup, named).family) == HUMAN:
        return Authorship(human=True)
    return Authorship(marks=(Mark(family=family, where="--author"),))


def ties_of(setup: Setup, target: TakenTarget, chosen: Candidate, author: Authorship) -> Ties:
    captured = target.captured
    written_for = _prompts_in(PurePosixPath(), {"SKILL.md": chosen.whole})
    return Ties(
        inside_reviewer=_is_inside(target, chosen),
        referred=tuple(_referred(setup, target, chosen)),
        target_is_instructions=target.kind in ("skill", "instructions"),
        reviewer_written_for=tuple(mark.family for mark in written_for if mark.family),
        prompts=tuple(_prompts_in(_as_agents_see(captured.base), captured.texts)),
        author=author,
    )


def _is_inside(target: TakenTarget, chosen: Candidate) -> bool | None:
    if not chosen.file:
        return None
    # A loose file, such as ~/audit.md, does not own the folder that it lies in.
    own = chosen.file.parent if chosen.file.name.lower() == "skill.md" else chosen.file
    return target.path.is_relative_to(own)


def _referred(setup: Setup, target: TakenTarget, chosen: Candidate) -> list[str]:
    if not chosen.file:
        return []
    own, captured = chosen.file.parent, target.captured
    folders = (own, setup.here, setup.project.folder, captured.base / target.prefix)
    named = (existing(each, folders) for each in references(chosen.whole))
    paths = {chosen.file, *chosen.companions, *filter(None, named)}
    # "./" or "../.." would otherwise name everything.
    paths -= {setup.here, *setup.here.parents, *own.parents}
    files = {name: captured.base / name for name in captured.texts}
    return [name for name, file in files.items() if not paths.isdisjoint((file, *file.parents))]


def _as_agents_see(path: Path) -> PurePosixPath:
    """`~/.claude` is often a link into a folder of dotfiles, and is still `~/.claude`."""
    if path.is_relative_to(home := real(claude_home())):
        path = claude_home() / path.relative_to(home)
    return PurePosixPath(path.as_posix())


def _located(setup: Setup, target: Location) -> Path:
    given = setup.here / os.path.expanduser(target)  # noqa: PTH111 (Path raises for ~nobody)
    if not str(target) or not os.path.exists(given):  # noqa: PTH110 (Path raises if it is too long)
        raise UsageError(f"The target '{target}' does not exist.", "Name a file or a folder.")
    path, folder = real(given), setup.settings.folder_of("blindspot/roots")
    configured = (
        folder / Path(each).expanduser() for each in setup.settings.config.blindspot.roots
    )
    if not any(path.is_relative_to(real(r)) for r in (setup.here, claude_home(), *configured)):
        leads = f"leads to {path}, which is" if path != given else "is"
        raise UsageError(
            f"The target {target} {leads} outside the working directory, ~/.claude and the"
            " configured roots.",
            "Run the command from a folder that holds it, or add that to `roots` in [blindspot].",
        )
    if set(path.parts) & set(RECORDS) or is_secret_path(path.as_posix() + "/" * path.is_dir()):
        cause = f"The target {target} looks like secrets or a tool's records, so no model gets it."
        raise UsageError(cause, "Name the project's own files.")
    return path


def _top(path: Path) -> list[str] | None:
    with suppress(OSError):
        return [child.name for child in path.iterdir()]
    return None


def _kind_of(place: PurePosixPath, top: Collection[str] | None, texts: Texts) -> TargetKind:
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


def _prompts_in(base: PurePosixPath, texts: Texts) -> list[Mark]:
    """The first file that holds a prompt for each family."""
    marks: dict[str, Mark] = {}
    for path, text in texts.items():
        for family in _audience(base / path, text):
            marks.setdefault(family, Mark(family=family, where=path))
    return list(marks.values())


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
