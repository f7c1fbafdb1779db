"""Starting a blindspot run. Everything is read and chosen here, so bad input leaves no run."""

import os
from pathlib import Path

from crossjudge.api.start import run_once
from crossjudge.config.options import with_keyword_options
from crossjudge.config.settings import overrides
from crossjudge.config.setup import Setup, check_ready
from crossjudge.config.sync import blocking
from crossjudge.engine.custom_templates import templates_for
from crossjudge.graphs.blindspot import PROTOCOL
from crossjudge.ledger.lookup import Location
from crossjudge.nodes.blindspot.intake.reviewers import (
    Candidate,
    Catalog,
    ReviewerOffer,
    shown_path,
)
from crossjudge.nodes.blindspot.intake.seats import (
    USUAL_PART_TOKENS,
    ExternalOffer,
    external_seat,
    matcher_seat,
    part_tokens,
)
from crossjudge.nodes.blindspot.intake.targets import author_of, take_target, ties_of
from crossjudge.nodes.blindspot.options import BlindspotOptions, Chooser
from crossjudge.nodes.blindspot.rules.circularity import barred_families, circularity_of
from crossjudge.nodes.blindspot.rules.reviewers import DEFAULT_FOCUS, suggest
from crossjudge.nodes.blindspot.rules.targets import KINDS
from crossjudge.state.blindspot import BlindspotInput, BlindspotReport, Target, TargetKind
from crossjudge.state.report import Notice, Subject
from crossjudge.state.sources import TextFile
from crossjudge.text.documents import hash_of
from crossjudge.text.encoding import well_formed
from crossjudge.text.splitting import most_tokens
from crossjudge.text.wording import listed

MOST_COMPANION_CHARACTERS = 40_000
_PROSE = (".md", ".txt")


async def _blindspot(options: BlindspotOptions) -> BlindspotReport:
    """Says whether an audit is circular, adds an outsider if so, and shows what only it saw."""
    setup = Setup(PROTOCOL, options)
    settings, chooser = setup.settings.config.blindspot, options.chooser or Chooser(options.yes)
    fail_on = overrides(fail_on=options.fail_on).fail_on or settings.fail_on
    templates = templates_for(setup, settings.templates)
    target = take_target(setup, options)
    inside = setup.seat_for(settings.inside)
    named = None if options.external is None else setup.seating.chosen(options.external)
    author = author_of(setup, target, options.author)
    chosen = _reviewer(setup, options, target.kind, chooser)
    check_ready(inside)

    captured = target.captured
    ties, roles = ties_of(setup, target, chosen, author), {"inside": inside}
    if circularity_of(ties, inside.family).verdict != "none":
        barred = barred_families(ties, inside.family)
        offer = ExternalOffer(setup, barred, tokens=sum(map(most_tokens, captured.texts.values())))
        if external := external_seat(offer, inside, named, chooser):
            roles |= {"external": external, "matcher": matcher_seat(setup, inside, external)}

    texts = {path: setup.masked(text, path) for path, text in captured.texts.items()}
    instructions = _instructions(setup, chosen)
    description = setup.masked(chosen.reviewer.description, "the reviewer's description")
    focus, most = description or DEFAULT_FOCUS, settings.part_tokens or USUAL_PART_TOKENS
    given = BlindspotInput(
        target=Target(
            path=shown_path(setup, target.path), artifact_type=KINDS[target.kind].artifact_type
        ),
        prefix=target.prefix,
        files=tuple(TextFile(path=path, text=text) for path, text in texts.items()),
        skipped=tuple(captured.skipped),
        unread=tuple(captured.unread),
        reviewer=chosen.reviewer.model_copy(update={"description": description}),
        instructions=instructions,
        focus=focus,
        ties=ties,
        part_tokens=part_tokens(roles, templates, instructions, focus, most),
        tool_turns=settings.tool_turns,
        tool_bytes=settings.tool_bytes,
        fail_on=fail_on,
    )
    subject = Subject(sha256=captured.sha256, shown_sha256=hash_of(texts))
    title = listed(list(texts), 3) if given.target.path == "." else given.target.path
    start = setup.start(title, subject, given, templates, roles=roles)
    return await run_once(setup, start, BlindspotReport)


ablindspot = with_keyword_options(BlindspotOptions, _blindspot)
blindspot = blocking(ablindspot)


def _reviewer(
    setup: Setup, options: BlindspotOptions, kind: TargetKind, chooser: Chooser
) -> Candidate:
    catalog, wanted = Catalog(setup), options.reviewer
    if wanted is not None and not options.host and _is_path(wanted):
        path = Path(os.path.expanduser(wanted))  # noqa: PTH111 (Path raises for ~nobody)
        return catalog.at(path if wanted == "-" else setup.here / path)
    if wanted is None:
        reviewers = catalog.reviewers
        wanted = chooser.reviewer(
            ReviewerOffer(reviewers, suggest(kind, reviewers), catalog.skipped)
        )
    setup.notices += catalog.skipped
    return catalog.named(str(wanted))


def _is_path(wanted: Location) -> bool:
    if not isinstance(wanted, str):
        return True
    return wanted in ("-", ".") or wanted.endswith(".md") or bool({"/", os.sep} & set(wanted))


def _instructions(setup: Setup, chosen: Candidate) -> str:
    """With the checklists that it refers to, since the seat cannot open its folder."""
    sections, left_out, room = [chosen.body], [], MOST_COMPANION_CHARACTERS
    for path, text in chosen.companions.items():
        if chosen.file and path.suffix.lower() in _PROSE:
            name = well_formed(path.relative_to(chosen.file.parent).as_posix())
            if len(text) > room:
                left_out.append(name)
            else:
                room -= len(text)
                sections.append(f"The reviewer's own file {name}:\n\n{text}")
    if left_out:
        message = f"The inside seat was not given these files of the reviewer: {listed(left_out)}."
        cure = f"Keep the files that it refers to under {MOST_COMPANION_CHARACTERS:,} characters."
        setup.notices.append(Notice(code="reviewer_cut", message=message, cure=cure))
    return setup.masked("\n".join(sections), chosen.reviewer.path or chosen.reviewer.name)
