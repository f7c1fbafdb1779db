"""All that happens before a review's first event. Nothing here costs money or writes."""

from dataclasses import dataclass
from pathlib import Path

from crossjudge.api.configuration import overrides
from crossjudge.api.launching import Setup
from crossjudge.api.review import extras
from crossjudge.api.review.changes import Change, get_change
from crossjudge.api.review.options import ReviewOptions
from crossjudge.api.review.panel import Panel, choose_panel, part_tokens, with_lenses
from crossjudge.graphs.review import PROTOCOL
from crossjudge.rules.text import listed
from crossjudge.state.report import Notice
from crossjudge.state.review import ReviewInput, ToolLimits
from crossjudge.state.runs import RunStart
from crossjudge.state.settings.review import ReviewSettings


@dataclass(frozen=True)
class Intake:
    start: RunStart
    folder: Path
    limits: ReviewSettings
    unready: list[Notice]


def take_in(options: ReviewOptions) -> Intake:
    setup = Setup(PROTOCOL, options)
    change = get_change(options, setup.root)
    setup.guard_against(change.source, change.files)
    return intake_for(setup, change, options)


def _title(change: Change) -> str:
    """A diff with no name of its own is told from others by its files."""
    nameless = change.source.kind in ("text", "stdin") and change.files
    return listed([f.path for f in change.files], 3) if nameless else change.source.description


def intake_for(setup: Setup, change: Change, options: ReviewOptions) -> Intake:
    project, settings, flags = setup.project, setup.settings, setup.flags
    review = settings.config.review
    asked = overrides(fail_on=options.fail_on, decoys=options.decoys)
    subject = change.mask(setup.secrets)
    excluded = extras.excluded_paths(
        change.files, options.include or review.include, [*review.exclude, *options.exclude]
    )
    skipped = extras.skipped_files(change, excluded)

    panel, templates, conventions, room = Panel(), {}, "", 1
    if any(file.path not in skipped for file in change.files):
        single = review.single_family if flags.single_family is None else flags.single_family
        panel = choose_panel(settings, setup.seating, flags.seats, single_family=single)
        templates = with_lenses(
            PROTOCOL.templates(), panel.finders, settings.folder_of("review/finders"), project
        )
        conventions = extras.read_conventions(project) if "lens/conventions" in templates else ""
        room = part_tokens(panel.seats.values(), templates, conventions)
        extras.add_findings(panel, options.findings, project.folder)
    else:
        setup.notices += extras.nothing_reviewed(excluded, options.findings)

    review_input = ReviewInput(
        diff=change.text,
        source=change.source,
        checkout=change.checkout,
        skipped=tuple(skipped.items()),
        excluded=tuple(excluded),
        part_tokens=min(room, review.part_tokens or room),
        finders=tuple(panel.finders),
        judges=tuple(panel.judges),
        single_family=panel.single_family,
        fail_on=asked.fail_on or review.fail_on,
        conventions=conventions,
        tools=ToolLimits(turns=review.tool_turns, bytes=review.tool_bytes),
        waivers=tuple(extras.read_waivers(project)),
        post=options.post,
        decoys=review.decoys if asked.decoys is None else asked.decoys,
    )
    setup.notices += [*change.notices, *panel.notices]
    start = setup.start(
        _title(change), subject, review_input, templates, seats=panel.seats.values()
    )
    return Intake(start, project.folder, review, panel.unready)
