"""Finding and suggesting reviewers, and refusing those that lead back to blindspot."""

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from crossjudge.config.setup import Setup
from crossjudge.nodes.blindspot.intake.skills import (
    BrokenSkillError,
    claude_home,
    companions,
    invocation,
    invokes,
    is_blindspot,
    plugin_skills,
    read_skill,
    real,
    skills_under,
    text_at,
)
from crossjudge.nodes.blindspot.views import BUILT_IN_REVIEWERS
from crossjudge.providers.git.repository import check_not_linked_out
from crossjudge.state.blindspot import (
    ArtifactType,
    Reviewer,
    ReviewerCategory,
    ReviewerSource,
    TargetKind,
)
from crossjudge.state.errors import UsageError
from crossjudge.state.report import Notice
from crossjudge.text.encoding import well_formed
from crossjudge.text.secrets import is_secret_path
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

BUILT_IN_PREFIX = "crossjudge:"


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


@dataclass(frozen=True, eq=False)
class Candidate:
    reviewer: Reviewer
    # With its links resolved. None if it came through a pipe.
    file: Path | None
    # Every name that it goes by: its own, its folder's, and that of the folder behind a link.
    names: tuple[str, ...]
    body: str
    whole: str
    # The files in its own folder that it refers to.
    companions: dict[Path, str]

    @property
    def texts(self) -> list[str]:
        return [self.whole, *self.companions.values()]


class ReviewerOffer(NamedTuple):
    candidates: Sequence[Reviewer]
    suggestion: Suggestion | None
    skipped: Sequence[Notice]

    def lines(self) -> list[str]:
        lines = [str(each) for each in self.skipped]
        lines.append("Reviewers:" if self.candidates else "No reviewer was found.")
        width = max((len(each.name) for each in self.candidates), default=0)
        for number, each in enumerate(self.candidates, 1):
            lines.append(f"{number:>4}  {each.name:<{width}}  {each.category:<10}  {each.source}")
        if self.suggestion:
            lines.append(f"Suggested: {self.suggestion.reviewer.name}. {self.suggestion.reason}")
        return lines


class Catalog:
    """The service's callers get only the reviewers that its operator offers."""

    def __init__(self, setup: Setup, target: Path) -> None:
        self._setup, self._target = setup, target
        self.skipped: list[Notice] = []
        self._found: dict[str, Candidate] = {}
        # Those whose name another took are here too: a skill can still start them.
        self._all: list[Candidate] = []
        for file, source, prefix in self._files():
            self._add(file, source, prefix)
        self._refused = _leading_back(self._all)

    @property
    def reviewers(self) -> list[Reviewer]:
        """Skills that are no kind of reviewer come last."""
        allowed = (each.reviewer for each in self._found.values() if each not in self._refused)
        return sorted(allowed, key=lambda each: each.category == "unknown")

    @property
    def impartial(self) -> list[Reviewer]:
        """Those that may be suggested: the target never picks its own reviewer."""
        return [each for each in self.reviewers if self._is_impartial(each.name)]

    def named(self, name: str) -> Candidate:
        matches = named(name, [each.reviewer for each in self._found.values()])
        if len(matches) == 1:
            return _allowed(self._found[matches[0].name], self._refused)
        if matches:
            choices = ", ".join(each.name for each in matches)
            raise UsageError(f"Several reviewers are called '{name}'.", f"Name one of: {choices}.")
        if is_blindspot([name]):
            raise _refusal(name, "it is blindspot")
        for candidate in (each for each in self._all if name in each.names):
            _allowed(candidate, self._refused)
        offer = ReviewerOffer(self.reviewers, None, self.skipped)
        lines = [f"There is no reviewer '{name}'.", *offer.lines()]
        raise UsageError("\n".join(lines), "\nName one of these, or the path of a SKILL.md.")

    def at(self, path: Path) -> Candidate:
        """A SKILL.md, its folder, or a pipe."""
        file = path / "SKILL.md" if os.path.isdir(path) else path  # noqa: PTH112 (never raises)
        try:
            text = self._setup.read(file, "reviewer")
            given = self._candidate(file if file.is_file() else None, text, "file", "")
        except BrokenSkillError as error:
            raise UsageError(f"The reviewer {file} is broken: {error}.", "Correct it.") from None
        _allowed(given, _leading_back([*self._all, given]))
        return next((each for each in self._found.values() if each.file == given.file), given)

    def _is_impartial(self, name: str) -> bool:
        if not (found := self._found.get(name)) or found.reviewer.source == "project":
            return False
        is_in_target = found.file and found.file.is_relative_to(self._target)
        return found.reviewer.source == "built-in" or not is_in_target

    def _files(self) -> Iterator[tuple[Path, ReviewerSource, str]]:
        """In the order in which they take a name, so the project's take none from another."""
        setup, settings = self._setup, self._setup.settings.config.blindspot
        project, start = setup.project.folder, setup.settings.folder_of("blindspot/reviewers")
        projects: list[Path] = []
        if not setup.options.host:
            above = (f for f in (setup.here, *setup.here.parents) if f.is_relative_to(project))
            projects += [folder / ".claude/skills" for folder in above if folder != Path.home()]
            yield from ((file, "user", "") for file in skills_under(claude_home() / "skills"))
            plugins = plugin_skills(setup.project.folder)
            yield from ((file, "plugin", f"{plugin}:") for plugin, file in plugins)
        for name in settings.reviewers:
            folder = start / Path(name).expanduser()
            if not os.path.isdir(folder):  # noqa: PTH112 (never raises)
                cause = f"`reviewers` in [blindspot] names {name}, which is not a folder."
                raise UsageError(cause, "Correct the path.")
            is_chosen_by_project = start == project and not setup.settings.file
            if is_chosen_by_project and real(folder).is_relative_to(real(project)):
                projects.append(project / real(folder).relative_to(real(project)))
            else:
                yield from ((file, "configured", "") for file in skills_under(folder))
        for file in skills_under(BUILT_IN_REVIEWERS) if settings.built_in_reviewers else ():
            # The user's reviewer of the same name replaces ours.
            if not self._is_impartial(file.parent.name):
                yield file, "built-in", BUILT_IN_PREFIX
        for folder in projects:
            yield from ((file, "project", "") for file in skills_under(folder, self._stays))

    def _stays(self, path: Path) -> bool:
        try:
            check_not_linked_out(self._setup.project.folder, path, "reviewer")
        except UsageError:
            self._skip(path, "it is a link that leads out of the project")
            return False
        return True

    def _skip(self, file: Path, why: str) -> None:
        message = f"Skipped the reviewer {shown_path(self._setup, file)}: {why}."
        if not self._setup.options.host:
            self.skipped.append(Notice(code="reviewer_skipped", message=message))

    def _add(self, file: Path, source: ReviewerSource, prefix: str) -> None:
        try:
            if is_secret_path(real(file).as_posix()):
                raise BrokenSkillError("it is a link to a file of secrets")
            if (text := text_at(file, "reviewer")) is None:
                raise BrokenSkillError("it is not a file, or its link leads nowhere")
            candidate = self._candidate(file, text, source, prefix)
        except (BrokenSkillError, UsageError) as error:
            self._skip(file, getattr(error, "cause", str(error)).rstrip("."))
        else:
            self._all.append(candidate)
            self._found.setdefault(candidate.reviewer.name, candidate)

    def _candidate(
        self, file: Path | None, text: str, source: ReviewerSource, prefix: str
    ) -> Candidate:
        skill = read_skill(text)
        places = [Path(os.path.normpath(file.absolute())), real(file)] if file else []
        folders = [p.parent.name if p.name.lower() == "skill.md" else p.stem for p in places]
        own = skill.name or " ".join(well_formed(folders[0] if folders else "piped").split())
        name = own if own.startswith(prefix) else prefix + own
        hidden = source == "built-in" or self._setup.options.host
        reviewer = Reviewer(
            name=well_formed(name),
            category=_category_of(name, skill.description),
            source=source,
            description=well_formed(skill.description),
            path=shown_path(self._setup, places[0]) if places and not hidden else None,
        )
        if not places:
            return Candidate(reviewer, None, (name,), skill.body, text, {})
        own_files = companions(places[1], text)
        return Candidate(reviewer, places[1], (name, *folders), skill.body, text, own_files)


def named(name: str, reviewers: Sequence[Reviewer]) -> list[Reviewer]:
    """Several, if the name is ambiguous. A built-in one gives way to the user's, and the project's
    to any other."""
    others = [each for each in reviewers if each.source != "project"]
    return _named(name, others) or _named(name, reviewers)


def _named(name: str, reviewers: Sequence[Reviewer]) -> list[Reviewer]:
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


def shown_path(setup: Setup, path: Path) -> str:
    """For people: from the project or the home folder, where it lies in one."""
    for start, mark in ((setup.project.folder, ""), (Path.home(), "~")):
        for folder in (start, real(start)):
            if path.is_relative_to(folder):
                return well_formed(Path(mark, path.relative_to(folder)).as_posix())
    return well_formed(str(path))


def _category_of(name: str, description: str) -> ReviewerCategory:
    """By the name, then the description. A skill for making things is no kind of reviewer."""
    plugin, _, own = name.lower().rpartition(":")
    if description and not _AUDITS.search(f"{name} {description}".lower()):
        return "unknown"
    for words in (own, description.lower(), plugin):
        for category, subject in _SUBJECTS.items():
            if subject.search(words):
                return category
    return "unknown"


def _best(
    reviewers: Sequence[Reviewer], category: ReviewerCategory, words: Sequence[str]
) -> Reviewer | None:
    def rank(each: Reviewer) -> tuple[bool, int, str]:
        return not any(word in each.name.lower() for word in words), len(each.name), each.name

    return min((each for each in reviewers if each.category == category), key=rank, default=None)


def _leading_back(candidates: Sequence[Candidate]) -> dict[Candidate, str]:
    """Why each is refused. One that starts a refused one is refused too."""
    refused: list[tuple[Candidate, str]] = []
    clear = []
    for each in candidates:
        if is_blindspot(each.names):
            refused.append((each, "it is blindspot"))
        elif words := next(filter(None, map(invocation, each.texts)), None):
            refused.append((each, f'it invokes blindspot ("{words}")'))
        elif each.reviewer.source != "built-in":
            clear.append(each)
    for known, _ in refused:
        why = f"it invokes {known.reviewer.name}, which leads to blindspot"
        callers = [c for c in clear if any(invokes(t, n) for t in c.texts for n in known.names)]
        clear = [each for each in clear if each not in callers]
        refused += [(each, why) for each in callers]
    return dict(refused)


def _allowed(candidate: Candidate, refused: dict[Candidate, str]) -> Candidate:
    if why := refused.get(candidate):
        raise _refusal(candidate.reviewer.name, why)
    return candidate


def _refusal(name: str, why: str) -> UsageError:
    cause = f"The reviewer '{name}' is refused: {why}, so the audit would be recursive."
    return UsageError(cause, "Choose a reviewer that audits the target itself.")
