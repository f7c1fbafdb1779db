"""Models behind LiteLLM. Importing this is cheap: LiteLLM loads at the first call."""

from crossjudge.providers.models.call import close, complete, preload
from crossjudge.providers.models.catalog import ModelFacts, known_model
from crossjudge.providers.models.credentials import not_ready
from crossjudge.providers.models.ollama import probe_context
from crossjudge.providers.models.params import check_params
from crossjudge.providers.models.reply import prompt_was_cut

__all__ = [
    "ModelFacts",
    "check_params",
    "close",
    "complete",
    "known_model",
    "not_ready",
    "preload",
    "probe_context",
    "prompt_was_cut",
]
