"""Models behind LiteLLM. Importing this is cheap: LiteLLM loads at the first call."""

from crossjudge.providers.seats.litellm.call import close, complete, preload
from crossjudge.providers.seats.litellm.catalog import (
    ModelFacts,
    is_grounded,
    known_model,
    route_of,
)
from crossjudge.providers.seats.litellm.ollama import installed_models, probe_context
from crossjudge.providers.seats.litellm.params import check_params
from crossjudge.providers.seats.litellm.reply import prompt_was_cut
from crossjudge.providers.seats.litellm.target import not_ready

__all__ = [
    "ModelFacts",
    "check_params",
    "close",
    "complete",
    "installed_models",
    "is_grounded",
    "known_model",
    "not_ready",
    "preload",
    "probe_context",
    "prompt_was_cut",
    "route_of",
]
