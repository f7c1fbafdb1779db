"""Models behind LiteLLM. Importing this is cheap: LiteLLM loads at the first call."""

from crossjudge.providers.models.call import close, complete, preload
from crossjudge.providers.models.catalog import ModelFacts, known_model, route_of
from crossjudge.providers.models.credentials import not_ready
from crossjudge.providers.models.grounding import is_grounded
from crossjudge.providers.models.ollama import installed_models, probe_context
from crossjudge.providers.models.params import check_params
from crossjudge.providers.models.reply import prompt_was_cut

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
