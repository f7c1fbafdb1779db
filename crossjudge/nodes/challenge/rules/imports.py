"""Which of a repository's files a Python, JavaScript or TypeScript file imports.

Statements are found by scanning, since `ast` refuses a whole file for one line of another
version's syntax, and is several times slower.
"""

import json
import posixpath
import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from typing import Any

from crossjudge.state.base import Json

PYTHON_SUFFIXES = (".py", ".pyi")
_SOURCE_FOLDERS = ("", "src", "lib")
_GAP = r"(?:[ \t]|\\\n)"
_PYTHON_TOKEN = re.compile(
    "|".join(
        (
            r"#[^\n]*+",
            *(rf"{q * 3}(?:[^{q}\\]++|\\.|{q}(?!{q * 2}))*+(?:{q * 3})?" for q in "\"'"),
            *(rf"{q}(?:[^{q}\\\n]++|\\.)*+{q}?" for q in "\"'"),
            rf"(?:^|[;:])[ \t\f]*+(?:lazy[ \t]++)?"
            rf"(?:from\b(?P<source>(?:{_GAP}|\.|(?!import\b)\w++){{1,80}}+))?import\b{_GAP}*+"
            r"(?P<names>\((?:[^)#]++|#[^\n]*+)*+|(?:[^\n#;\\'\"]++|\\\n)++)",
        )
    ),
    re.MULTILINE | re.DOTALL,
)

SCRIPT_SUFFIXES = (".ts", ".tsx", ".mts", ".cts", ".js", ".jsx", ".mjs", ".cjs", ".vue", ".svelte")
MANIFEST = re.compile(r"(?:^|/)(?:package|[jt]sconfig[\w.-]*)\.json$")
_MOST_EXTENDED = 10
_COMMENT = r"//[^\n]*+|/\*.*?(?:\*/|\Z)"
_SCRIPT_TOKEN = re.compile(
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


def statements_in(text: str) -> Iterator[tuple[str | None, list[str]]]:
    """What follows `from`, if anything, and the names that follow `import`."""
    for match in _PYTHON_TOKEN.finditer(text.replace("\r\n", "\n")):
        if match["names"]:
            names = re.sub(r"#.*|[(\\]", " ", match["names"]).split(",")
            source = match["source"] and re.sub(r"[\s\\]", "", match["source"])
            yield source, [name.split()[0] for name in names if name.strip()]


class PythonModules:
    def __init__(self, paths: Collection[str]) -> None:
        # By path without its suffix. A package wins over a file, and a file over its stub.
        self._files: dict[str, str] = {}
        for ending in ("/__init__.py", ".py", "/__init__.pyi", ".pyi"):
            for path in paths:
                if path.endswith(ending):
                    self._files.setdefault(path.removesuffix(ending), path)
        self._packages = {stem for stem, path in self._files.items() if "/__init__." in path}
        self._roots_of: dict[str, list[str]] = defaultdict(list)
        for package in sorted(self._packages):
            root, name = posixpath.split(package)
            if root not in self._packages:
                self._roots_of[name].append(root)

    def name_of(self, path: str) -> str:
        """Dotted, from the top of its package."""
        stem = posixpath.splitext(path)[0].removesuffix("/__init__")
        parts = stem.split("/")
        tops = (n for n in range(len(parts)) if "/".join(parts[: n + 1]) in self._packages)
        return ".".join(parts[next(tops, int(len(parts) > 1 and parts[0] == "src")) :])

    def imported_by(self, path: str, text: str) -> Iterator[str]:
        folder = posixpath.dirname(path)
        for source, names in statements_in(text):
            for name in names:
                if found := self._resolve(folder, source, name):
                    yield found

    def _resolve(self, folder: str, source: str | None, name: str) -> str | None:
        dotted = f"{source or ''}.{name}"
        parts = [part for part in dotted.split(".") if part]
        if level := len(source) - len(source.lstrip(".")) if source else 0:
            above = posixpath.normpath(posixpath.join(folder, *[".."] * (level - 1)))
            return self._nearest("" if above == "." else above, parts, shortest=0)
        found = (self._nearest(root, parts, shortest=1) for root in self._roots(folder, parts[:1]))
        return next(filter(None, found), None)

    def _nearest(self, root: str, parts: list[str], *, shortest: int) -> str | None:
        """The last name is a module, or else something in the module before it."""
        for length in (len(parts), len(parts) - 1):
            stem = posixpath.join(root, *parts[:length]) if length >= shortest else None
            if stem in self._files:
                return self._files[stem]
        return None

    def _roots(self, folder: str, top: list[str]) -> Iterator[str]:
        """Where an absolute import may start: above the file, else at the one such package."""
        while True:
            if folder not in self._packages:
                yield from (posixpath.join(folder, inner) for inner in _SOURCE_FOLDERS)
            if not folder:
                break
            folder = posixpath.dirname(folder)
        if len(elsewhere := self._roots_of.get("".join(top), ())) == 1:
            yield from elsewhere


def specifiers_in(text: str) -> list[str]:
    return [match["specifier"] for match in _SCRIPT_TOKEN.finditer(text) if match["specifier"]]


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
        spellings = (stem + suffix for stem in stems for suffix in (*SCRIPT_SUFFIXES, ".d.ts"))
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
