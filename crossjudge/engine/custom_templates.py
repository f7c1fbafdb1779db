"""Prompt templates that the user's config replaces."""

import re
from collections.abc import Mapping
from pathlib import Path

from crossjudge.config.setup import Setup
from crossjudge.state.errors import UsageError, suggestion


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
        if _placeholders(text) != (wanted := _placeholders(templates[name])):
            shown = ", ".join(f"{{{{{each}}}}}" for each in sorted(wanted)) or "none"
            raise UsageError(
                f"The template {file} does not have the placeholders of '{name}'.",
                f"Use exactly these: {shown}.",
            )
        templates[name] = instructions(setup, text, file)
    return templates


def instructions(setup: Setup, text: str, name: str) -> str:
    """A user's own lens or template, with a warning if it tells a judge what to conclude."""
    from crossjudge.doccheck.briefs.lint import leak_notices

    shown = setup.masked(text, name)
    setup.notices += leak_notices(shown, name)
    return shown


def _placeholders(template: str) -> set[str]:
    return set(re.findall(r"\{\{(\w+)\}\}", template))
