"""Where in a pull request's diff a comment can go."""

from collections.abc import Iterable, Iterator

from crossjudge.providers.forges.errors import ForgeError
from crossjudge.providers.forges.forge import Anchor, Forge
from crossjudge.providers.forges.sections import listed_section, parsed_section
from crossjudge.state.diffs import FileDiff, Side
from crossjudge.state.sources import PullRequest
from crossjudge.text.diffs import parse_diff

Place = tuple[str, Side, int]


def anchors(
    forge: Forge, pull: PullRequest, diff: str, places: Iterable[Place], *, has_moved: bool
) -> dict[Place, Anchor]:
    """Goes by the forge's own hunks where it can, since they need not be the reviewed ones."""
    wanted = set(places)
    paths = {path for path, _, _ in wanted}
    files = [file for file in parse_diff(diff) if file.path in paths] if wanted else []
    if files and not has_moved and (theirs := _forge_files(forge, pull, paths)) is not None:
        shown = {file.path for file in theirs}
        hidden = [] if forge.comments_need_patch else [f for f in files if f.path not in shown]
        files = [*theirs, *hidden]
    return {place: anchor for file in files for place, anchor in _lines(file) if place in wanted}


def _forge_files(forge: Forge, pull: PullRequest, paths: set[str]) -> list[FileDiff] | None:
    try:
        listed = forge.listed_files(pull)
    except ForgeError:
        # A very large list times out. The forge can still refuse each comment.
        return None
    sections = (listed_section(file) for file in listed if file.path in paths)
    return [file for section in sections if section and (file := parsed_section(section))]


def _lines(file: FileDiff) -> Iterator[tuple[Place, Anchor]]:
    for hunk in file.hunks:
        old, new = hunk.old_start, hunk.new_start
        for line in hunk.lines:
            in_old, in_new = line[0] in " -", line[0] in " +"
            anchor = Anchor(
                file.old_path or file.path,
                file.path,
                old if in_old else None,
                new if in_new else None,
            )
            if in_old:
                yield (file.path, "old", old), anchor
            if in_new:
                yield (file.path, "new", new), anchor
            old, new = old + in_old, new + in_new
