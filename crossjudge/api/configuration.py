"""Settings: flags, then `CROSSJUDGE_*` variables, then the repository's file, then the user's."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from crossjudge.api.ledgers import Location
from crossjudge.api.project import MAX_FILE_BYTES, Project
from crossjudge.api.validation import parse_toml, validated
from crossjudge.providers.files import read_bytes
from crossjudge.rules.text import decode_document
from crossjudge.state.base import Json
from crossjudge.state.config import ROLE_KEYS, Config, Overrides

FILE_NAME = "crossjudge.toml"


@dataclass(frozen=True)
class Settings:
    config: Config
    # The seats that sit when nothing chooses among them: those of the nearest file that has any.
    default_seats: tuple[str, ...]
    # Where relative paths start: for a seat by its name, and for a table's key by "table/key".
    folders: dict[str, Path]
    # The file that was named, if one was.
    file: Path | None

    def folder_of(self, key: str) -> Path:
        return self.folders.get(key, Path.cwd())


def user_config_path() -> Path:
    base = os.environ.get("XDG_CONFIG_HOME") or os.environ.get("APPDATA") or Path.home() / ".config"
    return Path(base, "crossjudge", FILE_NAME)


def overrides(**flags: Any) -> Overrides:
    """Flags that were given, over the variables of the same names."""
    variables: Json = {
        name: value
        for name in Overrides.model_fields
        if (value := os.environ.get(f"CROSSJUDGE_{name.upper()}"))
    }
    if "seats" in variables:
        variables["seats"] = [seat.strip() for seat in variables["seats"].split(",")]
    validated(Overrides, variables, "A CROSSJUDGE_ variable")
    given = {name: value for name, value in flags.items() if value not in (None, (), [])}
    return validated(Overrides, variables | given, "An option")


def named_config(config: Location | None) -> Path | None:
    name = config or os.environ.get("CROSSJUDGE_CONFIG")
    return Path(name).expanduser().absolute() if name else None


def load_settings(project: Project, named: Path | None) -> Settings:
    if named:
        layers = [(named, decode_document(read_bytes(named, "config", MAX_FILE_BYTES)))]
    else:
        paths = (user_config_path(), project.folder / FILE_NAME)
        layers = [(p, text) for p in paths if (text := project.read(p, "config")) is not None]
    merged: Json = {}
    default_seats: tuple[str, ...] = ()
    folders: dict[str, Path] = {}
    for path, text in layers:
        table = parse_toml(text, str(path))
        validated(Config, table, str(path))
        if seats := table.get("seats"):
            default_seats = tuple(seats)
            folders |= dict.fromkeys(seats, path.parent)
            # Roles that were written for other seats would leave these out.
            for name, roles in ROLE_KEYS.items():
                merged[name] = {k: v for k, v in merged.get(name, {}).items() if k not in roles}
        for key, value in table.items():
            if isinstance(value, dict):
                folders |= {f"{key}/{inner}": path.parent for inner in value}
            merged[key] = merged.get(key, {}) | value if isinstance(value, dict) else value
    return Settings(Config.model_validate(merged), default_seats, folders, named)
