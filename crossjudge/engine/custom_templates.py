"""Prompt templates that the user's config replaces."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from crossjudge.config.setup import Setup
from crossjudge.engine.prompts import placeholders
from crossjudge.engine.protocol import Protocol
from crossjudge.engine.tables import short_hash, version_of
from crossjudge.state.errors import UnsupportedRunError, UsageError, suggestion
from crossjudge.state.runs import RunStart


def templates_for(setup: Setup, overrides: Mapping[str, str]) -> dict[str, str]:
    """The protocol's templates, with those in its `templates` table in place of ours."""
    table = setup.protocol.name
    templates = dict(setup.protocol.templates())
    folder = setup.settings.folder_of(f"{table}/templates")
    for name, file in overrides.items():
        if name not in templates:
            cause = f"[{table}.templates] names '{name}', and there is no such template."
            raise UsageError(cause, suggestion(name, list(templates)))
        text = setup.project.read(folder / Path(file).expanduser(), "template")
        if not text or not text.strip() or "\0" in text:
            raise UsageError(f"The template {file} is missing or holds no text.", "Check the path.")
        # Without one of ours, a seat would answer about something that it was never shown.
        if placeholders(text) != (wanted := placeholders(templates[name])):
            shown = ", ".join(f"{{{{{each}}}}}" for each in sorted(wanted)) or "none"
            raise UsageError(
                f"The template {file} does not have the placeholders of '{name}'.",
                f"Use exactly these: {shown}.",
            )
        templates[name] = instructions(setup, text, file)
    return templates


def renewed_templates(protocol: Protocol[Any, Any], start: RunStart) -> dict[str, str]:
    """Today's templates for a run of another version, with the user's own kept."""
    ours, recorded = protocol.templates(), start.templates
    if not recorded:
        return {}
    own = {name: recorded[name] for name in _own_names(protocol, start) if name in recorded}
    for name in own.keys() & ours.keys():
        if placeholders(own[name]) != placeholders(ours[name]):
            cause = f"The run's own template '{name}' does not have this version's placeholders."
            raise UnsupportedRunError(cause, "Bring it up to date, and start a new run.")
    # A run holds only the lenses that it uses, and keeps one that this version has dropped.
    lenses = {
        name: ours.get(name, text) for name, text in recorded.items() if name.startswith("lens/")
    }
    return (
        {name: text for name, text in ours.items() if not name.startswith("lens/")} | lenses | own
    )


def instructions(setup: Setup, text: str, name: str) -> str:
    """A user's own lens or template, with a warning if it tells a judge what to conclude."""
    from crossjudge.doccheck.briefs.lint import leak_notices

    shown = setup.masked(text, name)
    setup.notices += leak_notices(shown, name)
    return shown


def _own_names(protocol: Protocol[Any, Any], start: RunStart) -> Sequence[str]:
    """A run that does not name them is held against the templates that its version released."""
    if start.own_templates is not None:
        return start.own_templates
    if version := version_of(protocol.name, start.protocol_version, protocol.tables):
        texts = start.templates.items()
        return [name for name, text in texts if short_hash(text) != version.templates.get(name)]
    return sorted(start.templates.keys() - protocol.templates().keys())
