"""Which of a repository's files a JavaScript or TypeScript file imports."""

import json
import posixpath
import re
from collections.abc import Collection, Iterator, Mapping
from typing import Any

from crossjudge.state.base import Json

SUFFIXES = (".ts", ".tsx", ".mts", ".cts", ".js", ".jsx", ".mjs", ".cjs", ".vue", ".svelte")
MANIFEST = re.compile(r"(?:^|/)(?:package|[jt]sconfig[\w.-]*)\.json$")
_MOST_EXTENDED = 10
_COMMENT = r"//[^\n]*+|/\*.*?(?:\*/|\Z)"
_TOKEN = re.compile(
    "|".join(
        (
            _COMMENT,
            r"(?<![\w$.])(?:(?:import|from)\s*+|(?:import|require)\s*+\((?:\s|/\*[^*]*+\*/)*+)"
            r"(?P<mark>[\"'`])(?P<specifier>[^\"'`\n]++)(?P=mark)",
            *(rf"{q}(?:[^{q}\\\n]++|\\.)*+{q}?" for q in "\"'"),
            r"`(?:[^`\\]++|\\.)*+`?",
            # A regular expression, which may hold a quotation mark.
            r"[=(,:;!&|?][ \t]*+/(?![/*])(?:[^/\\\n\[]++|\\[^\n]|\[[^\]\n]{0,200}+\]){1,200}+/",
        )
    ),
    re.DOTALL,
)
_JSON_EXTRAS = re.compile(rf'("(?:[^"\\]++|\\.)*+"?)|{_COMMENT}', re.DOTALL)
_LAST_COMMA = re.compile(r'("(?:[^"\\]++|\\.)*+"?)|,(?=\s*+[}\]])', re.DOTALL)


def specifiers_in(text: str) -> list[str]:
    return [match["specifier"] for match in _TOKEN.finditer(text) if match["specifier"]]


class ScriptModules:
    """Follows relative paths, tsconfig's `paths` and `baseUrl`, and workspace packages."""

    def __init__(self, paths: Collection[str], manifests: Mapping[str, str]) -> None:
        self._files = set(paths)
        self._manifests = {path: _lenient_json(text) for path, text in manifests.items()}
        self._workspaces = {
            manifest["name"]: posixpath.dirname(path)
            for path, manifest in self._manifests.items()
            if path.endswith("package.json") and isinstance(manifest.get("name"), str)
        }

    def imported_by(self, path: str, text: str) -> Iterator[str]:
        folder = posixpath.dirname(path)
        for specifier in specifiers_in(text):
            candidates = self._candidates(folder, specifier.partition("?")[0])
            if found := next(filter(None, map(self._file_at, candidates)), None):
                yield found

    def _candidates(self, folder: str, specifier: str) -> Iterator[str]:
        if specifier.split("/")[0] in (".", ".."):
            yield posixpath.join(folder, specifier)
            return
        yield from self._aliased(folder, specifier)
        parts = specifier.split("/")
        length = 2 if specifier.startswith("@") else 1
        if (home := self._workspaces.get("/".join(parts[:length]))) is not None:
            manifest = self._manifests[posixpath.join(home, "package.json")]
            entries = (manifest.get(key) for key in ("source", "exports", "module", "main"))
            named = [each for each in entries if isinstance(each, str) and not parts[length:]]
            for inner in (*named, "src", ""):
                yield posixpath.join(home, inner, *parts[length:])

    def _aliased(self, folder: str, specifier: str) -> Iterator[str]:
        configs = list(self._configs(folder))
        urls = ((home, options.get("baseUrl")) for home, options in configs)
        base = next((posixpath.join(home, url) for home, url in urls if isinstance(url, str)), None)
        for home, options in configs:
            aliases = _table(options.get("paths"))
            for pattern in sorted(aliases, key=len, reverse=True):
                start, star, end = pattern.partition("*")
                fits = specifier.startswith(start) and specifier.endswith(end)
                if specifier == pattern or (star and fits):
                    middle = specifier[len(start) : len(specifier) - len(end)]
                    for target in _texts(aliases[pattern]):
                        yield posixpath.join(base or home, target.replace("*", middle))
        if base is not None:
            yield posixpath.join(base, specifier)

    def _configs(self, folder: str) -> Iterator[tuple[str, Json]]:
        """The nearest config and those that it extends or refers to, each with its folder."""
        while True:
            names = (posixpath.join(folder, name) for name in ("tsconfig.json", "jsconfig.json"))
            if (chain := [name for name in names if name in self._manifests]) or not folder:
                break
            folder = posixpath.dirname(folder)
        for path in chain:
            home, manifest = posixpath.dirname(path), self._manifests[path]
            yield home, _table(manifest.get("compilerOptions"))
            referred = manifest.get("references")
            others = [_table(r).get("path") for r in referred] if isinstance(referred, list) else []
            for other in (*_texts(manifest.get("extends")), *_texts(others)):
                name = posixpath.normpath(posixpath.join(home, other.removesuffix(".json")))
                if (name := f"{name}.json") in self._manifests and len(chain) < _MOST_EXTENDED:
                    chain.append(name)

    def _file_at(self, path: str) -> str | None:
        path = posixpath.normpath(path)
        # TypeScript names a source by the file that it compiles to.
        source = re.sub(r"\.([cm]?)js(x?)$", r".\1ts\2", path)
        stems = (path, posixpath.normpath(f"{path}/index"))
        spellings = (stem + suffix for stem in stems for suffix in (*SUFFIXES, ".d.ts"))
        return next((p for p in (path, source, f"{source}x", *spellings) if p in self._files), None)


def _lenient_json(text: str) -> Json:
    """tsconfig allows comments and a last comma."""
    for extra in (_JSON_EXTRAS, _LAST_COMMA):
        text = extra.sub(lambda match: match[1] or "", text)
    try:
        return _table(json.loads(text.removeprefix("\ufeff")))
    except (ValueError, RecursionError):
        return {}


def _table(value: Any) -> Json:
    return value if isinstance(value, dict) else {}


def _texts(value: Any) -> list[str]:
    items = value if isinstance(value, list) else [value]
    return [each for each in items if isinstance(each, str)]
