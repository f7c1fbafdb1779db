"""The models that `init` and blindspot's menu offer."""

# In order of preference. Each is in the price table of the LiteLLM that we pin.
DIRECT = (
    ("opus", "anthropic/claude-opus-5-5"),
    ("gpt", "openai/gpt-5.6"),
    ("gemini", "gemini/gemini-3.1-pro-preview"),
    ("deepseek", "deepseek/deepseek-v4-pro"),
    ("mistral", "mistral/mistral-large-latest"),
    ("grok", "xai/grok-4.7"),
)
_RESOLD = (
    ("opus", "openrouter/anthropic/claude-opus-5.5"),
    ("gpt", "openrouter/openai/gpt-5.6"),
    ("opus", "bedrock/global.anthropic.claude-opus-5-5"),
    ("gemini", "vertex_ai/gemini-3.1-pro-preview"),
)
