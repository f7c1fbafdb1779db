"""All that happens before a review's first event. Nothing here costs money or writes."""

from dataclasses import dataclass
from pathlib import Path

from crossjudge import __version__
from crossjudge.api.configuration import load_settings, named_config, overrides
from crossjudge.api.project import Project
from crossjudge.api.review import extras
from crossjudge.api.review.changes import get_change
from crossjudge.api.review.options import ReviewOptions
from crossjudge.api.review.panel import Panel, choose_panel, part_tokens, with_lenses
from crossjudge.api.seating import Seating, contradictions
from crossjudge.graphs.review import PROTOCOL
from crossjudge.providers.git import find_root
from crossjudge.state.config import ReviewSettings
from crossjudge.state.errors import UsageError
from crossjudge.state.report import Notice
from crossjudge.state.review import ReviewInput, ToolLimits
from crossjudge.state.runs import RunStart


@dataclass(frozen=True)
class Intake:
    start: RunStart
    folder: Path
    limits: ReviewSettings
    unready: list[Notice]


def take_in(options: ReviewOptions) -> Intake:
    PROTOCOL.stages_through(options.until)
    flags = overrides(
        seats=options.seats,
        budget=options.budget,
        timeout=options.timeout,
        fail_on=options.fail_on,
        single_family=options.single_family,
    )
    here = Path(options.repo or Path.cwd()).absolute()
    if not here.is_dir():
        raise UsageError(f"{here} is not a folder.", "Name a folder in the repository.")
    root = find_root(here)
    change = get_change(options, root)
    project = Project(root or here, in_git=bool(root), source=change.source, files=change.files)
    settings = load_settings(project, named_config(options.config))
    review = settings.config.review
    subject = change.mask(s.api_key_env for s in settings.config.seats.values() if s.api_key_env)
    excluded = extras.excluded_paths(
        change.files, options.include or review.include, [*review.exclude, *options.exclude]
    )
    skipped = extras.skipped_files(change, excluded)

    panel, templates, conventions, room = Panel(), {}, "", 1
    if any(file.path not in skipped for file in change.files):
        single = review.single_family if flags.single_family is None else flags.single_family
        seating = Seating(settings, project, flags.timeout)
        panel = choose_panel(settings, seating, flags.seats, single_family=single)
        templates = with_lenses(PROTOCOL.templates(), panel.finders, settings.folders[""], project)
        conventions = extras.read_conventions(project) if "lens/conventions" in templates else ""
        room = part_tokens(panel.seats.values(), templates, conventions)
        extras.add_findings(panel, options.findings, project.folder)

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
        fail_on=flags.fail_on or review.fail_on,
        conventions=conventions,
        tools=ToolLimits(turns=review.tool_turns, bytes=review.tool_bytes),
        waivers=tuple(extras.read_waivers(project)),
        post=options.post,
    )
    seats = tuple(panel.seats.values())
    start = RunStart(
        package_version=__version__,
        protocol=PROTOCOL.name,
        protocol_version=PROTOCOL.version,
        title=change.source.description[:200],
        subject=subject,
        seats=seats,
        budget=settings.config.budget if flags.budget is None else flags.budget,
        until=options.until,
        templates=templates,
        input=review_input.model_dump(mode="json"),
        config_file=str(settings.file) if settings.file else None,
        notices=(*project.notices, *change.notices, *panel.notices, *contradictions(seats)),
    )
    return Intake(start, project.folder, review, panel.unready)
