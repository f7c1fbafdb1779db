"""Where one call goes, with which key and params, and whether it has what it needs, offline."""

import os
import re
from collections.abc import Iterable, Iterator
from configparser import Error as ConfigError
from configparser import RawConfigParser
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl, urlsplit

from crossjudge.providers.http import is_web_url
from crossjudge.providers.seats.litellm.catalog import route_of
from crossjudge.state.base import Json
from crossjudge.state.calls import Failure
from crossjudge.state.errors import UsageError
from crossjudge.state.seats import SeatSettings
from crossjudge.text.secrets import Masker

# Ours, never sent: lets the AWS or Google SDK ask the machine for its credentials.
INSTANCE_ROLE = "instance_role"

CREDENTIAL_HEADER = re.compile(r"auth|key|token|secret|password|cookie|credential", re.IGNORECASE)
_CREDENTIAL = re.compile(
    r"(^|_)(api_?key|access_key(_id)?|private_key|secret(_key)?|password|credentials?"
    r"|authorization)$|^(token|key)$|(access|auth|ad|api|bearer|session|identity|refresh)_token"
)
_USE_KEY_ENV = "Put the key in an environment variable and name that in the seat's api_key_env."

_RESERVED = {
    r"api_base|base_url|azure_endpoint|aws_\w+_endpoint|use_litellm_proxy|\w*token_url": (
        "Set the seat's api_base instead."
    ),
    r"model|model_id|model_list|deployment_id|custom_llm_provider|azure": (
        "Set the seat's model instead."
    ),
    r"models|\w*fallbacks?(_dict)?": "Set the seat's fallbacks instead.",
    r"\w*retries|retry_\w+": "Set the seat's retries instead.",
    r"(request_|stream_|force_)?timeout": "Set the seat's timeout instead.",
    r"max_(completion_|output_|new_)?tokens|num_predict": "Set the seat's max_tokens instead.",
    r"num_ctx": "Set the seat's context_tokens instead.",
    r"\w+_cost_per_\w+": "Set the seat's price instead.",
    r"ssl_verify": "Name your certificate bundle in the SSL_CERT_FILE variable instead.",
    r"messages|input|contents|system|system_instruction|instructions|template|prompt(_id)?"
    r"|prompt_variables|previous_response_id|cached_content|(initial|final)_prompt_value": (
        "Remove it: a seat may see only the prompt that the log holds."
    ),
    r"truncate|truncation|truncate_prompt_tokens|shift|transforms|context_management"
    r"|stop|stop_sequences": "Remove it: it could cut the prompt or the reply unnoticed.",
    r"tools|tool_choice|tool_config|functions|function_call|response_format|format"
    r"|output_format|web_search_options|mcp_servers": (
        "Remove it: each step sets its own tools and reply format."
    ),
    r"stream|stream_options|fake_stream|n|best_of|candidate_count|background|acompletion"
    r"|text_completion|mock_\w+|cach(e|ing)|client|shared_session": (
        "Remove it: a call must be one real request with one whole reply."
    ),
    r"\w*callbacks?|logger_fn|litellm_\w+|(langfuse|langsmith)_\w+|(additional_)?drop_params": (
        "Remove it: it changes LiteLLM's behaviour in ways that the log cannot show."
    ),
}
# Tables whose keys land in the request beside ours.
_MERGED = ("extra_body", "options", "generation_config")
_HEADERS = ("headers", "extra_headers", "default_headers")

_ONE_ROUTE = (("vertex_", "vertex_ai"), ("aws_", "bedrock"))
_PORTABLE = ("temperature", "top_p", "reasoning_effort", "thinking", INSTANCE_ROLE)

# Given no key, LiteLLM would send whichever one it finds in the environment.
PLACEHOLDER_KEY = "no-key"

# The variables that hold each route's key, the usual one first.
KEY_VARIABLES = {
    "openai": ("OPENAI_API_KEY",),
    "anthropic": ("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"),
    "gemini": ("GEMINI_API_KEY", "GOOGLE_API_KEY"),
    "openrouter": ("OPENROUTER_API_KEY", "OR_API_KEY"),
    "azure": ("AZURE_API_KEY", "AZURE_OPENAI_API_KEY", "AZURE_AD_TOKEN"),
    "azure_ai": ("AZURE_AI_API_KEY",),
    "bedrock": ("AWS_BEARER_TOKEN_BEDROCK",),
    "mistral": ("MISTRAL_API_KEY",),
    "codestral": ("CODESTRAL_API_KEY",),
    "deepseek": ("DEEPSEEK_API_KEY",),
    "xai": ("XAI_API_KEY",),
    "groq": ("GROQ_API_KEY",),
    "together_ai": ("TOGETHER_API_KEY", "TOGETHERAI_API_KEY", "TOGETHER_AI_API_KEY"),
    "fireworks_ai": ("FIREWORKS_API_KEY", "FIREWORKS_AI_API_KEY", "FIREWORKSAI_API_KEY"),
    "cohere": ("COHERE_API_KEY", "CO_API_KEY"),
    "cerebras": ("CEREBRAS_API_KEY",),
    "deepinfra": ("DEEPINFRA_API_KEY",),
    "perplexity": ("PERPLEXITYAI_API_KEY", "PERPLEXITY_API_KEY"),
    "sambanova": ("SAMBANOVA_API_KEY",),
    "moonshot": ("MOONSHOT_API_KEY",),
    "dashscope": ("DASHSCOPE_API_KEY",),
    "zai": ("ZAI_API_KEY",),
    "ollama": ("OLLAMA_API_KEY",),
}
# These go in another header than a key does.
BEARER_VARIABLES = ("ANTHROPIC_AUTH_TOKEN", "AZURE_AD_TOKEN")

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


@dataclass(frozen=True)
class Target:
    model: str
    route: str
    api_base: str | None
    # The variable that the key is read from.
    key_variable: str | None
    key: str | None = field(repr=False)
    # Whether the seat chose that variable.
    key_is_named: bool = False
    params: Json = field(default_factory=dict)

    @property
    def signs_with_named_profile(self) -> bool:
        return (
            self.route == "bedrock" and not self.key_is_named and "aws_profile_name" in self.params
        )

    def masker(self, sent: Iterable[str] = ()) -> Masker:
        """`sent` are the credentials that a request turned out to carry."""
        url = urlsplit(self.api_base or "")
        in_query = (value for name, value in parse_qsl(url.query) if "version" not in name)
        keys = {self.key or "", url.password or "", *in_query, *sent} - {PLACEHOLDER_KEY}
        return Masker([self.key_variable or ""], keys)


def target_of(seat: SeatSettings, model: str) -> Target:
    route = route_of(model)
    own_route = seat.model is None or route == route_of(seat.model)
    api_base = (seat.api_base or None) if own_route else None
    variable = named = seat.api_key_env if own_route else None
    if named is None and api_base is None:
        variable = next((name for name in KEY_VARIABLES.get(route, ()) if os.getenv(name)), None)
    return Target(
        model=model,
        route=route,
        api_base=api_base,
        params=_params_for(seat.params, route, own_route=own_route),
        key_variable=variable,
        key_is_named=named is not None,
        key=os.getenv(variable) if variable else None,
    )


def not_ready(seat: SeatSettings, model: str) -> Failure | None:
    """Why calling this model would be pointless, if that can be known beforehand."""
    target = target_of(seat, model)
    if target.api_base and not is_web_url(target.api_base):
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


def check_params(params: Json) -> None:
    """Refuses parameters that would put a credential in the log, or subvert the call."""
    for path, value in _walk(params):
        *parents, name = (_snake(part) for part in path)
        where = ".".join(("params", *path))
        if _holds_credential(parents, name, value):
            raise UsageError(f"{where} would put a credential in the log.", _USE_KEY_ENV)
        if isinstance(value, str) and value.startswith("os.environ/"):
            raise UsageError(f"{where} would read an environment variable.", _USE_KEY_ENV)
        if name in (*_HEADERS, "extra_body") and not isinstance(value, dict):
            raise UsageError(f"{where} is not a table.", f'Write {name} = {{ name = "value" }}.')
        if name == INSTANCE_ROLE and not isinstance(value, bool):
            raise UsageError(f"{where} is not true or false.", "Write it without quotes.")
        if all(parent in _MERGED for parent in parents):
            for pattern, cure in _RESERVED.items():
                if re.fullmatch(pattern, name):
                    raise UsageError(f"{where} is not allowed.", cure)


def _params_for(params: Json, route: str, *, own_route: bool) -> Json:
    """A fallback on another route gets only what that route can understand."""

    def applies(name: str) -> bool:
        for prefix, only in _ONE_ROUTE:
            if name.startswith(prefix):
                return route.startswith(only)
        return own_route or name in _PORTABLE

    return {name: value for name, value in params.items() if applies(name)}


def _holds_credential(parents: list[str], name: str, value: object) -> bool:
    if parents and parents[-1] in _HEADERS:
        return bool(CREDENTIAL_HEADER.search(name))
    if name == "vertex_credentials" and not parents:
        return not isinstance(value, str) or "{" in value  # A file's path is no secret.
    return bool(_CREDENTIAL.search(name))


def _walk(value: object, path: tuple[str, ...] = ()) -> Iterator[tuple[tuple[str, ...], Any]]:
    if isinstance(value, dict):
        for name, item in value.items():
            yield (*path, str(name)), item
            yield from _walk(item, (*path, str(name)))
    elif isinstance(value, list):
        for item in value:
            yield from _walk(item, path)


def _snake(name: str) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z])|-", "_", name).lower()


def _failure(message: str, cure: str) -> Failure:
    return Failure(code="not_ready", message=message, cure=cure)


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
