"""Taking in the target: where it may lie, what it holds, and what kind of thing it is."""

import os
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from crossjudge.api.blindspot.options import BlindspotOptions
from crossjudge.api.launching import Setup
from crossjudge.api.ledgers import Location
from crossjudge.providers.skills import claude_home, real
from crossjudge.providers.texts import RECORDS, Captured, capture_texts
from crossjudge.rules.blindspot.targets import kind_of
from crossjudge.rules.globs import glob_matcher
from crossjudge.rules.secrets import is_secret_path
from crossjudge.rules.text import listed, well_formed
from crossjudge.state.blindspot import TargetKind
from crossjudge.state.errors import UsageError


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
    if report == path:
        raise UsageError("The report would overwrite the target.", "Give --output another file.")

    def excluded(name: str) -> bool:
        return matches(name) or matches(name.removeprefix(prefix)) or base / name == report

    captured = capture_texts(path, base, excluded=excluded, most_bytes=settings.max_bytes)
    if not any(text.strip() for text in captured.texts.values()):
        left_out = [f"{each.path} ({each.reason})" for each in captured.unread]
        left_out += [f"{each.path} ({each.reason})" for each in captured.skipped]
        why = f" Not read: {listed(left_out)}." if left_out else ""
        raise UsageError(
            f"The target {options.target} holds no readable text.{why}",
            "Name a text file, or a folder that holds some.",
        )
    own = {name.removeprefix(prefix): text for name, text in captured.texts.items()}
    return TakenTarget(path, captured, prefix, kind_of(as_agents_see(path), _top(path), own))


def as_agents_see(path: Path) -> PurePosixPath:
    """`~/.claude` is often a link into a folder of dotfiles, and is still `~/.claude`."""
    if path.is_relative_to(home := real(claude_home())):
        path = claude_home() / path.relative_to(home)
    return PurePosixPath(path.as_posix())


def shown_path(setup: Setup, path: Path) -> str:
    """For people: from the project or the home folder, where it lies in one."""
    for start, mark in ((setup.project.folder, ""), (Path.home(), "~")):
        for folder in (start, real(start)):
            if path.is_relative_to(folder):
                return well_formed(Path(mark, path.relative_to(folder)).as_posix())
    return well_formed(str(path))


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
