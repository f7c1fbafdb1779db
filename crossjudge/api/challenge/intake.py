"""All that happens before a challenge's first event. Nothing here costs money or writes."""

import shlex
import shutil
from collections.abc import Callable, Iterable, Mapping, Sequence
from hashlib import sha256
from pathlib import Path

from crossjudge.api.challenge.code import pin_code
from crossjudge.api.challenge.options import ChallengeOptions
from crossjudge.api.challenge.targets import name_of, read_target
from crossjudge.api.launching import Setup, check_ready
from crossjudge.api.ledgers import Location
from crossjudge.api.templates import templates_for
from crossjudge.graphs.challenge import PROTOCOL
from crossjudge.nodes.challenge.case import Target
from crossjudge.rules.challenge.lists import sections_in, signatures_in, symptoms_in
from crossjudge.rules.secrets import mask
from crossjudge.rules.splitting import part_room
from crossjudge.rules.tokens import most_tokens
from crossjudge.rules.tracing.noise import ordinary
from crossjudge.state.challenge import ChallengeInput, Checklist, Commands, Entry
from crossjudge.state.errors import UsageError
from crossjudge.state.report import Subject
from crossjudge.state.review import ToolLimits
from crossjudge.state.runs import RunStart
from crossjudge.state.seats import Seat

MOST_ENTRIES = 200
# The schema of the reply, and the blast radius.
_BESIDE_THE_TEMPLATES = 1500
_ATTACK_TEMPLATES = ("system", "blast_radius", "attack", "severity", "challenges")


def take_in(options: ChallengeOptions) -> tuple[Setup, RunStart]:
    _check_choices(options)
    setup = Setup(PROTOCOL, options)
    given = read_target(setup, options)
    if given.change:
        setup.guard_against(given.change, given.files)
    settings = setup.settings.config.challenge
    text = setup.masked(given.text, given.name)
    roles = _cast(setup, cross_check=options.cross_check)
    templates = templates_for(setup, settings.templates)
    single = setup.flags.single_family
    unfitted = ChallengeInput(
        target=given.name,
        text=text,
        change=given.change,
        part_tokens=settings.part_tokens or 10**9,
        tools=ToolLimits(turns=settings.tool_turns, bytes=settings.tool_bytes),
        key_names=tuple(setup.settings.config.key_names),
        single_family=settings.single_family if single is None else single,
        signatures=_signatures(setup, options.signatures),
        symptoms=_checklist(setup, options.symptoms, "symptom", lambda said, _: symptoms_in(said)),
        grammar=_checklist(setup, options.filter_spec, "section", sections_in),
        readers=settings.readers,
        commands=_commands(setup, options) if options.filter_spec else None,
        **pin_code(setup, given, text, options.code)._asdict(),
    )
    subject = Subject(sha256=given.sha256, shown_sha256=sha256(text.encode()).hexdigest())
    fitting = fitted(unfitted, roles.values(), templates)
    start = setup.start(given.name, subject, fitting, templates, roles=roles)
    check_whole(start)
    check_ready(roles["attacker"])
    return setup, start


def fitted(
    given: ChallengeInput, seats: Iterable[Seat], templates: Mapping[str, str]
) -> ChallengeInput:
    """With parts that every seat can take."""
    lists = [each for each in (given.symptoms, given.grammar) if each]
    beside = [templates[name] for name in (templates if lists else _ATTACK_TEMPLATES)]
    beside += [*(each.model_dump_json() for each in lists), *map("".join, given.signatures)]
    room = part_room(seats, most_tokens("".join(beside)) + _BESIDE_THE_TEMPLATES, "target")
    return given.model_copy(update={"part_tokens": min(room, given.part_tokens)})


def check_whole(start: RunStart) -> None:
    """A symptom or a filter cannot be judged from a part of its code."""
    target = Target(start)
    cure = "Use seats with a larger context, raise part_tokens, or challenge less at once."
    if not target.parts.texts:
        raise UsageError("Every line of the target is longer than a seat can read.", cure)
    if len(target.parts.texts) > 1 and (target.input.symptoms or target.input.grammar):
        cause = "With --symptoms or --filter-spec the target must fit one request, and it does not."
        raise UsageError(cause, cure)


def _check_choices(options: ChallengeOptions) -> None:
    if options.filter_spec and not options.cross_check:
        raise UsageError("A filter's cross-check cannot be skipped.", "Drop --no-cross-check.")
    if (options.classifier or options.generator) and not options.filter_spec:
        raise UsageError("--classifier and --generator test a filter.", "Add --filter-spec.")


def _cast(setup: Setup, *, cross_check: bool) -> dict[str, Seat]:
    settings = setup.settings.config.challenge
    attacker = setup.seat_for(settings.attacker)
    others = {"refuter": settings.refuter} | (
        {"cross_check": settings.cross_check} if cross_check else {}
    )
    return {"attacker": attacker} | {
        role: setup.seat_for(named, unlike=[attacker.family]) for role, named in others.items()
    }


def _signatures(setup: Setup, path: Location | None) -> tuple[tuple[str, str], ...]:
    if path is None:
        return ()
    return signatures_in(setup.masked(setup.read(path, "signatures file"), name_of(setup, path)))


def _checklist(
    setup: Setup, path: Location | None, noun: str, read: Callable[[str, str], tuple[Entry, ...]]
) -> Checklist | None:
    if path is None:
        return None
    name = name_of(setup, path)
    text = setup.masked(ordinary(setup.read(path, f"file of {noun}s")), name)
    if not (entries := read(text, name)):
        raise UsageError(f"{name} holds no {noun}.", f"Give each {noun} a line or a list item.")
    if len(entries) > MOST_ENTRIES:
        cause = f"{name} holds {len(entries):,} {noun}s, and the limit is {MOST_ENTRIES}."
        raise UsageError(cause, "Group them, or challenge a share at a time.")
    return Checklist(path=name, text=text, entries=entries)


def _commands(setup: Setup, options: ChallengeOptions) -> Commands | None:
    settings = setup.settings.config.challenge
    folder = setup.project.folder
    if setup.options.host and not setup.root:
        # The request's own folder holds an outsider's files, and is soon gone.
        folder = setup.settings.folder_of("challenge/classifier")
    classifier = _argv(setup, options.classifier or settings.classifier, "classifier", folder)
    generator = _argv(setup, options.generator or settings.generator, "generator", folder)
    if generator and not classifier:
        raise UsageError("A generator's inputs need a classifier.", "Name it with --classifier.")
    if not classifier:
        return None
    return Commands(
        classifier=classifier,
        generator=generator,
        folder=str(folder),
        timeout=settings.command_timeout,
    )


def _argv(setup: Setup, command: str | Sequence[str], what: str, folder: Path) -> tuple[str, ...]:
    try:
        argv = tuple(shlex.split(command) if isinstance(command, str) else map(str, command))
    except ValueError as error:
        raise UsageError(
            f"The {what} command cannot be read: {error}.", "Check its quotes."
        ) from None
    if mask(" ".join(argv), setup.secrets).lines:
        raise UsageError(
            f"The {what} command holds a secret, which the log would keep.", "Remove it."
        )
    if argv and not shutil.which(folder / argv[0] if "/" in argv[0] else argv[0]):
        cure = f"Commands run in {folder}, without a shell."
        raise UsageError(f"The {what} '{argv[0]}' is not a program that can be run.", cure)
    return argv
