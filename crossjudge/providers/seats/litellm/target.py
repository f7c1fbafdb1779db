"""Where one call goes, and with which key."""

import os
from dataclasses import dataclass, field

from crossjudge.providers.seats.litellm.catalog import route_of
from crossjudge.providers.seats.litellm.params import params_for
from crossjudge.state.base import Json
from crossjudge.state.seats import SeatSettings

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


@dataclass(frozen=True)
class Target:
    model: str
    route: str
    api_base: str | None
    params: Json
    # The variable that the key is read from, and whether the seat chose it.
    key_variable: str | None
    key_is_named: bool
    key: str | None = field(repr=False)

    @property
    def signs_with_named_profile(self) -> bool:
        return (
            self.route == "bedrock" and not self.key_is_named and "aws_profile_name" in self.params
        )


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
        params=params_for(seat.params, route, own_route=own_route),
        key_variable=variable,
        key_is_named=named is not None,
        key=os.getenv(variable) if variable else None,
    )
