"""Who trained a model, read from its name. Independence rests on this, so it never guesses."""

import re

# Each pattern must match a whole word of the name. A version may follow it directly.
_BRANDS = {
    "anthropic": r"claude",
    "openai": r"(?:chat)?gpt-?(?:[3-9]|[1-9]\d)o?(?![\dbmk])|gpt-oss|gpt-[a-z]+-latest",
    "google": r"gemini|(?:code|med|pali)?gemma(?:\dn)?",
    "meta": r"(?:code)?llama(?![-_.]?(?:cpp|server|swap|index|stack|factory))",
    "mistral": r"(?:mi[sx]|code?s|devs|magis|minis|pix|maths)tral",
    "qwen": r"(?:code)?qwen(?:\dp\d)?|qwq|qvq",
    "deepseek": r"deepseek",
    "xai": r"grok",
    "cohere": r"command-?(?:a|r|r7b|light|nightly)|c4ai|aya-(?:expanse|vision|23)",
    "amazon": r"nova-(?:\d-)?(?:micro|lite|pro|premier)|titan-text",
    "microsoft": r"phi-?\d",
    "moonshot": r"kimi|moonshot-v\d",
    "zhipu": r"(?:chat)?glm-?\d+(?:v|p\d)?|glm-(?:[a-z]+-)?latest",
    "minimax": r"minimax-(?:m\d|text|latest)",
    "ibm": r"granite",
    "ai21": r"jamba",
    "nvidia": r"nemotron",
}
_PATTERNS = {
    family: re.compile(rf"(?<![a-z0-9])(?:{brand})(?![a-z])") for family, brand in _BRANDS.items()
}
# Too short to be evidence anywhere but at the start of the name.
_OPENAI_SERIES = re.compile(
    r"(?:ft:)?(?:o[134](?:-(?:mini|pro|preview|deep|20\d\d)|:|$)|codex-mini)"
)
# Trained by someone else, on top of or in imitation of the model that the name cites.
_DERIVED = re.compile(
    r"distill|(?<![a-z])(?:hermes|openhermes|dolphin|wizard|vicuna|tulu|sonar|cogito|merge|tiny)"
    r"|gpt-?4-?(?:all|chan|x)(?![a-z])"
    # Every size of this model but the largest is a Qwen or a Llama, and so is Ollama's default.
    r"|deepseek-r1(?:-0528)?[:-](?:latest|\d\d?(?:\.\d)?b)"
)
# Perplexity tunes these from other makers' models, and their own search shapes every answer.
_SONAR = re.compile(
    r"(?:llama-3(?:\.1)?-)?sonar(?:-(?:pro|reasoning|deep-research|small|medium|large|huge)\b.*)?"
)
_OLLAMA_R1 = re.compile(r"ollama\w*/deepseek-r1")

_WORDS = {
    "anthropic": ("anthropic", "claude", "opus", "sonnet", "haiku", "fable"),
    "openai": ("openai", "chatgpt", "gpt", "codex"),
    "google": ("google", "deepmind", "gemini", "gemma", "bard"),
    "meta": ("meta", "llama", "codellama"),
    "mistral": ("mistral", "mixtral", "codestral", "devstral", "magistral", "ministral"),
    "qwen": ("qwen", "alibaba", "tongyi", "qwq"),
    "deepseek": ("deepseek",),
    "xai": ("xai", "grok"),
    "cohere": ("cohere", "command-r", "command-a", "aya"),
    "amazon": ("amazon", "nova", "titan"),
    "microsoft": ("microsoft", "phi"),
    "moonshot": ("moonshot", "kimi"),
    "zhipu": ("zhipu", "z.ai", "glm", "chatglm"),
    "minimax": ("minimax",),
    "ibm": ("ibm", "granite"),
    "ai21": ("ai21", "jamba"),
    "nvidia": ("nvidia", "nemotron"),
    "perplexity": ("perplexity", "sonar"),
}
_ALIASES = {word: family for family, words in _WORDS.items() for word in words} | {
    "open-ai": "openai",
    "meta-llama": "meta",
    "facebook": "meta",
    "mistralai": "mistral",
    "deepseek-ai": "deepseek",
    "x-ai": "xai",
    "x.ai": "xai",
    "moonshotai": "moonshot",
    "zhipuai": "zhipu",
    "zai": "zhipu",
    "z-ai": "zhipu",
}


def infer_family(model: str) -> str | None:
    """The family that a LiteLLM model string names, or None if it names none or several."""
    # What comes before the last slash is a route or a publisher, and either may serve any model.
    name = model.strip().lower().rpartition("/")[2]
    if _SONAR.fullmatch(name):
        return "perplexity"
    if _DERIVED.search(name) or _OLLAMA_R1.fullmatch(model.strip().lower()):
        return None
    families = {family for family, pattern in _PATTERNS.items() if pattern.search(name)}
    if _OPENAI_SERIES.match(name):
        families.add("openai")
    return families.pop() if len(families) == 1 else None


def canonical_family(declared: str) -> str:
    """One spelling per family, so that "Claude" and "anthropic" never count as two."""
    name = "-".join(declared.lower().split())
    return _ALIASES.get(name) or infer_family(name) or name


def family_words(family: str) -> tuple[str, ...]:
    """The vendor and brand words by which a model of this family might name itself."""
    name = canonical_family(family)
    return _WORDS.get(name, (name,))
