"""Whether a seat has what it needs to be called. Nothing here uses the network."""

import os
import re
from configparser import Error as ConfigError
from configparser import RawConfigParser
from pathlib import Path
from urllib.parse import urlsplit

from crossjudge.providers.seats.litellm.params import INSTANCE_ROLE
from crossjudge.providers.seats.litellm.target import KEY_VARIABLES, Target, target_of
from crossjudge.state.calls import Failure
from crossjudge.state.seats import SeatSettings

_VARIABLE_NAME = re.compile(r"[A-Z_][A-Z0-9_]{0,63}|[a-z_]{1,40}")
_AWS_VARIABLES = (
    "AWS_WEB_IDENTITY_TOKEN_FILE",
    "AWS_CONTAINER_CREDENTIALS_RELATIVE_URI",
    "AWS_CONTAINER_CREDENTIALS_FULL_URI",
)
_AWS_PROFILE_KEYS = (
    "aws_access_key_id",
    "credential_process",
    "login_session",
    "role_arn",
    "sso_session",
    "sso_start_url",
)
_OR_INSTANCE_ROLE = f"To use this machine's own role, set params = {{ {INSTANCE_ROLE} = true }}."


def not_ready(seat: SeatSettings, model: str) -> Failure | None:
    """Why calling this model would be pointless, if that can be known beforehand."""
    target = target_of(seat, model)
    if target.api_base and not _is_url(target.api_base):
        return _failure("The seat's api_base is not a URL.", "Start it with http:// or https://.")
    if target.key_is_named and not (target.key or "").strip():
        return _unset(target.key_variable or "")
    if target.route == "vertex_ai":
        return _vertex(target)
    if target.key and not re.fullmatch(r"[!-~]+( [!-~]+)*", target.key):
        return _failure(
            f"{target.key_variable} holds a line break, stray space or non-ASCII character.",
            f"Set {target.key_variable} to the key alone.",
        )
    if target.route == "bedrock":
        return _bedrock(target)
    if target.api_base or target.route == "ollama":
        return None
    if not target.key and (variables := KEY_VARIABLES.get(target.route)):
        return _failure(
            f"{variables[0]} is not set, and {model} needs it.",
            f"Set {variables[0]}, or name another variable in the seat's api_key_env.",
        )
    if target.route == "azure" and not os.getenv("AZURE_API_BASE"):
        return _failure(
            f"{model} has no endpoint.",
            "Set AZURE_API_BASE, or the seat's api_base and api_key_env.",
        )
    return None


def _failure(message: str, cure: str) -> Failure:
    return Failure(code="not_ready", message=message, cure=cure)


def _is_url(text: str) -> bool:
    try:
        url = urlsplit(text)
        return url.scheme in ("http", "https") and bool(url.hostname) and url.port != 0
    except ValueError:
        return False


def _unset(variable: str) -> Failure:
    # People paste the key itself here, so only what looks like a name is repeated.
    if not _VARIABLE_NAME.fullmatch(variable):
        return _failure(
            "The seat's api_key_env names no variable that is set.",
            "Give it a variable's name, such as MY_API_KEY, never the key itself.",
        )
    return _failure(
        f"{variable}, which the seat's api_key_env names, is unset or empty.", f"Set {variable}."
    )


def _bedrock(target: Target) -> Failure | None:
    if profile := target.params.get("aws_profile_name"):
        if target.key_is_named or _aws_profile_has_credentials(str(profile)):
            return None
        return _failure(
            f"The AWS profile '{profile}' has no credentials.",
            "Run `aws configure` for it, or change params.aws_profile_name.",
        )
    if (
        target.key
        or target.api_base
        or target.params.get(INSTANCE_ROLE)
        or (os.getenv("AWS_ACCESS_KEY_ID") and os.getenv("AWS_SECRET_ACCESS_KEY"))
        or any(os.getenv(name) for name in _AWS_VARIABLES)
        or _aws_profile_has_credentials(
            os.getenv("AWS_PROFILE") or os.getenv("AWS_DEFAULT_PROFILE") or "default"
        )
    ):
        return None
    return _failure(
        f"No AWS credentials were found, and {target.model} needs them.",
        "Set AWS_BEARER_TOKEN_BEDROCK, AWS_PROFILE, or AWS_ACCESS_KEY_ID and "
        f"AWS_SECRET_ACCESS_KEY. {_OR_INSTANCE_ROLE}",
    )


def _aws_profile_has_credentials(profile: str) -> bool:
    files = RawConfigParser(strict=False)
    for path in (
        os.getenv("AWS_SHARED_CREDENTIALS_FILE") or "~/.aws/credentials",
        os.getenv("AWS_CONFIG_FILE") or "~/.aws/config",
    ):
        try:
            files.read(Path(path).expanduser(), encoding="utf-8-sig")
        except (ConfigError, UnicodeError, RuntimeError):
            continue
    sections = (profile, f"profile {profile}")
    return any(files.has_option(name, key) for name in sections for key in _AWS_PROFILE_KEYS)


def _vertex(target: Target) -> Failure | None:
    sources = [
        (target.key_variable, target.key),
        ("params.vertex_credentials", target.params.get("vertex_credentials")),
    ]
    if not target.api_base:
        ambient = ("VERTEXAI_CREDENTIALS", "GOOGLE_APPLICATION_CREDENTIALS")
        sources += [(name, os.getenv(name)) for name in ambient]
    for name, value in sources:
        if value and (str(value).lstrip().startswith("{") or _is_file(str(value))):
            return None
        if value:
            return _failure(
                f"{name} names no file.", f"Set {name} to the path of a Google credentials file."
            )
    if target.api_base:
        return _failure(
            "A Vertex seat with an api_base must name its own credentials.",
            "Set params.vertex_credentials to the path of a Google credentials file.",
        )
    if target.params.get(INSTANCE_ROLE) or _is_file(_gcloud_login()):
        return None
    return _failure(
        f"No Google credentials were found, and {target.model} needs them.",
        "Set GOOGLE_APPLICATION_CREDENTIALS or run `gcloud auth application-default login`. "
        f"{_OR_INSTANCE_ROLE} For a Gemini API key, start the model with gemini/.",
    )


def _gcloud_login() -> str:
    usual = f"{os.getenv('APPDATA')}/gcloud" if os.name == "nt" else "~/.config/gcloud"
    return f"{os.getenv('CLOUDSDK_CONFIG') or usual}/application_default_credentials.json"


def _is_file(path: str) -> bool:
    try:
        return Path(path).expanduser().is_file()
    except (OSError, RuntimeError):
        return False
