"""Which family a model is of."""

import pytest

from crossjudge.text.families import canonical_family, family_words, infer_family

MODELS = {
    "anthropic": [
        "claude-opus-4-5",
        "bedrock/us.anthropic.claude-sonnet-4-5-20250929-v1:0",
        "vertex_ai/claude-opus-4-5@20251101",
        "openrouter/anthropic/claude-3.5-sonnet",
        "openai/claude-opus-4-5",
        "databricks/databricks-claude-sonnet-4",
    ],
    "openai": [
        "gpt-5",
        "azure/gpt-4o-mini",
        "azure/gpt-35-turbo",
        "o3",
        "openai/o4-mini",
        "openai/responses/gpt-5-codex",
        "chatgpt-4o-latest",
        "ollama/gpt-oss:20b",
        "bedrock/openai.gpt-oss-120b-1:0",
        "ft:gpt-4.1-2025-04-14:acme::id",
    ],
    "google": ["gemini/gemini-2.5-pro", "ollama/gemma3n:e4b", "ollama/codegemma"],
    "meta": ["ollama/llama3.2:3b", "bedrock/meta.llama3-1-70b-instruct-v1:0", "x/CodeLlama-7b"],
    "mistral": ["mistral/codestral-latest", "ollama/mixtral:8x7b", "openrouter/mistralai/devstral"],
    "qwen": ["ollama/qwen2.5-coder:7b", "together_ai/Qwen/QwQ-32B", "fireworks_ai/qwen2p5-72b"],
    "deepseek": ["deepseek/deepseek-chat", "ollama/deepseek-r1:671b"],
    "xai": ["xai/grok-4", "openrouter/x-ai/grok-code-fast-1"],
    "cohere": ["command-r-plus", "bedrock/cohere.command-r-v1:0"],
    "amazon": ["bedrock/us.amazon.nova-pro-v1:0"],
    "microsoft": ["ollama/phi4-mini", "azure_ai/Phi-3.5-MoE-instruct"],
    "moonshot": ["groq/moonshotai/kimi-k2-instruct"],
    "zhipu": ["openrouter/z-ai/glm-4.6"],
}


@pytest.mark.parametrize(
    ("model", "family"), [(model, family) for family in MODELS for model in MODELS[family]]
)
def test_the_name_gives_the_family(model, family):
    assert infer_family(model) == family


@pytest.mark.parametrize(
    "model",
    [
        "",
        "openai/my-model",
        "azure/prod",
        "openrouter/auto",
        "anthropic/my-model",
        "gemini/my-model",
        "ollama/my-model",
        "ollama_chat/reviewer",
        "llamafile/my-model",
        "openai/llama.cpp",
        "openai/ollama",
        "groq/deepseek-r1-distill-llama-70b",
        "ollama/deepseek-r1:8b",
        "ollama/deepseek-r1",
        "nvidia/llama-3.1-nemotron-70b",
        "ollama/dolphin-mistral",
        "ollama/tinyllama",
        "huggingface/EleutherAI/gpt-j-6b",
        "gpt-neox-20b",
        "gpt4all",
        "gpt4-x-alpaca",
        "cerebras-gpt-13b",
        "marco-o1",
        "delphi-2",
    ],
)
def test_a_route_a_mixture_or_a_look_alike_gives_none(model):
    assert infer_family(model) is None


@pytest.mark.parametrize(
    ("declared", "family"),
    [
        (" Claude ", "anthropic"),
        ("Gemini", "google"),
        ("Open AI", "openai"),
        ("qwen3", "qwen"),
        ("In-House", "in-house"),
    ],
)
def test_a_family_has_one_spelling(declared, family):
    assert canonical_family(declared) == family


@pytest.mark.parametrize("family", MODELS)
def test_each_of_a_familys_words_leads_back_to_it(family):
    assert {canonical_family(word) for word in family_words(family)} == {family}


def test_an_unknown_family_is_its_own_word():
    assert family_words("In-House") == ("in-house",)


@pytest.mark.parametrize(
    ("declared", "model"),
    [
        ("DeepMind", "gemini-2.5-pro"),
        ("NVIDIA", "nemotron-4-340b"),
        ("z.ai", "glm-4.6"),
        ("MistralAI", "mistral-large-latest"),
        ("Perplexity", "sonar-pro"),
    ],
)
def test_a_declared_family_and_an_inferred_one_never_count_as_two(declared, model):
    assert canonical_family(declared) == infer_family(model)
