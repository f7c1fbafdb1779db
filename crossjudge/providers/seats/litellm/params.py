"""Which of a seat's `params` are allowed, and which route each is for."""

import re
from collections.abc import Iterator
from typing import Any

from crossjudge.state.base import Json
from crossjudge.state.errors import UsageError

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


def params_for(params: Json, route: str, *, own_route: bool) -> Json:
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
