"""The blast radius: what depends on what, by a repository's imports."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence

from crossjudge.nodes.challenge.rules import imports
from crossjudge.state.challenge import BlastRadius, Module
from crossjudge.text.wording import listed, plural

# Each path with its text, or with None if it cannot be read.
Read = Callable[[list[str]], Iterable[tuple[str, str | None]]]

MOST_MODULES = 20_000
_MOST_DEPENDED_ON = 5
_MOST_INDIRECT = 100
_MOST_NAMESAKES = 3
_MOST_DESCRIBED = 40
_SUFFIXES = (*imports.PYTHON_SUFFIXES, *imports.SCRIPT_SUFFIXES)
_INSTALLED = re.compile(r"(?:^|/)(?:node_modules|site-packages)/|\.min\.js$")
_SUPPORTING = re.compile(
    r"(?:^|/)(?:tests?|__tests__|e2e)/|^(?:benchmarks?|examples?)/"
    r"|(?:^|/)(?:test_[^/]*|conftest)\.py$|_test\.py$|\.(?:test|spec)\.\w+$"
)
_OTHER_LANGUAGES = {".go": "Go", ".rs": "Rust", ".java": "Java", ".kt": "Kotlin", ".rb": "Ruby"}
_OTHER_LANGUAGES |= {".php": "PHP", ".c": "C", ".cc": "C++", ".cpp": "C++", ".cs": "C#"}
_OTHER_LANGUAGES |= {".swift": "Swift", ".scala": "Scala"}
_FILE_NAME = re.compile(r"\.(?:[a-z]{1,2}|[jt]sx|\w*ml|jsonl?|txt|csv|sql|css|ini|com|org)$")
_MENTION = re.compile(r"(`?)([\w@][\w@./-]*+)(`?)")


class ImportGraph:
    def __init__(self, paths: Sequence[str], read: Read, removed: Collection[str] = ()) -> None:
        """What still imports a `removed` file depends on it all the more."""
        sources = _sources_among(paths)
        self.files = sorted({*sources, *_sources_among(removed)})
        self._python = imports.PythonModules(self.files)
        manifests = [p for p in paths if imports.MANIFEST.search(p) and _is_own(p)]
        scripts = imports.ScriptModules(
            [path for path in self.files if not _is_python(path)],
            {path: text for path, text in read(manifests) if text},
        )
        self.importers: dict[str, set[str]] = defaultdict(set)
        self.unread: list[str] = []
        for path, text in read(sources):
            if text is None:
                self.unread.append(path)
                continue
            modules = self._python if _is_python(path) else scripts
            for imported in set(modules.imported_by(path, text.removeprefix("\ufeff"))) - {path}:
                self.importers[imported].add(path)

    def name_of(self, path: str) -> str:
        return self._python.name_of(path) if _is_python(path) else path

    def most_depended_on(self) -> list[str]:
        counts = {path: len(self._dependents({path})) for path in self.files}
        ranked = sorted(filter(counts.get, counts), key=lambda p: (-counts[p], self.name_of(p)))
        return ranked[:_MOST_DEPENDED_ON]

    def module(self, path: str) -> Module:
        own = {p for p in self.files if p.startswith(path)} if path.endswith("/") else {path}
        layer = direct = self._dependents(own)
        reached, indirect = own | direct, list[str]()
        while layer := self._dependents(layer) - reached:
            reached |= layer
            indirect += sorted(layer)
        tests = {each for p in own for each in self.importers.get(p, ())} - own - direct
        return Module(
            module=self.name_of(path),
            path=path,
            dependents=tuple(sorted(map(self.name_of, direct))),
            tests=tuple(sorted(tests)),
            reach=len(direct) + len(indirect),
            indirect=tuple(map(self.name_of, indirect[:_MOST_INDIRECT])),
        )

    def mentioned_in(self, text: str) -> list[str]:
        """The files and folders that a document names, in the order in which it does."""
        spellings: dict[str, set[str]] = defaultdict(set)
        for path in self.files:
            for spelling, meant in self._spellings(path):
                spellings[spelling].add(meant)
        found: list[str] = []
        for opening, word, closing in dict.fromkeys(_MENTION.findall(text)):
            word = word.rstrip(".-")
            # A plain word is a module's name only where it is marked as code.
            if re.search(r"[./]", word) or (opening and closing):
                # `shop.cart.Cart.add` is in shop.cart, but `cart.md` is not in cart.
                cuts = 1 if _FILE_NAME.search(word) else 3
                owners = [word.rsplit(".", cut)[0] for cut in range(cuts)]
                named = next(filter(None, map(spellings.get, owners)), set[str]())
                found += _likeliest(word, named)
        return list(dict.fromkeys(found))

    def _spellings(self, path: str) -> Iterator[tuple[str, str]]:
        folder = posixpath.dirname(path)
        whole = [(path, path), (posixpath.splitext(path)[0], path)]
        while folder:
            whole += [(f"{folder}/", f"{folder}/"), (folder, f"{folder}/")]
            folder = posixpath.dirname(folder)
        for written, meant in whole:
            parts = written.split("/")
            for tail in ("/".join(parts[start:]) for start in range(len(parts))):
                yield tail, meant
                if _is_python(path) and "." not in tail and not tail.endswith("/"):
                    yield tail.replace("/", "."), meant

    def _dependents(self, paths: set[str]) -> set[str]:
        importers = {each for path in paths for each in self.importers.get(path, ())}
        return {each for each in importers - paths if not _SUPPORTING.search(each)}


def blast_radius(
    paths: Sequence[str], read: Read, *, changed: Sequence[str] = (), document: str = ""
) -> BlastRadius:
    """The target is a diff of the `changed` paths, or a `document`."""
    suffixes = {posixpath.splitext(path)[1] for path in paths}
    others = tuple(sorted({name for end, name in _OTHER_LANGUAGES.items() if end in suffixes}))
    if not (count := len(_sources_among(paths))):
        return unavailable("the repository holds no Python, JavaScript or TypeScript")
    if count > MOST_MODULES:
        return unavailable(f"the repository holds more than {MOST_MODULES:,} source files")
    graph = ImportGraph(paths, read, changed)
    touched = [*dict.fromkeys(_sources_among(changed)), *graph.mentioned_in(document)]
    return BlastRadius(
        status="built",
        modules=count,
        imports=sum(map(len, graph.importers.values())),
        most_depended_on=tuple(map(graph.module, graph.most_depended_on())),
        touched=tuple(sorted(map(graph.module, touched), key=lambda each: -each.reach)),
        unread=tuple(graph.unread),
        other_languages=others,
    )


def unavailable(reason: str) -> BlastRadius:
    return BlastRadius(status="unavailable", reason=reason)


def described(radius: BlastRadius) -> str:
    """For a prompt."""
    if radius.status != "built":
        return f"It could not be built: {radius.reason}."
    top = [f"- {dependence_on(module, 3)}" for module in radius.most_depended_on]
    touched = [f"- {dependence_on(module, 15)}" for module in radius.touched[:_MOST_DESCRIBED]]
    lines = ["Most depended on:", *(top or ["- none"])]
    lines += ["Touched by the target:", *(touched or ["- none that it names"])]
    if (more := len(radius.touched) - _MOST_DESCRIBED) > 0:
        lines.append(f"- and {more} more, which fewer modules depend on")
    if radius.other_languages:
        lines.append(f"Not followed: imports in {listed(radius.other_languages)}.")
    return "\n".join(lines)


def _sources_among(paths: Iterable[str]) -> list[str]:
    return [path for path in paths if path.endswith(_SUFFIXES) and _is_own(path)]


def _likeliest(word: str, paths: set[str]) -> list[str]:
    """The exact path; else the product's over a test's, and a folder over a file."""
    paths = {word} & paths or {path for path in paths if not _SUPPORTING.search(path)} or paths
    paths = {path for path in paths if path.endswith("/")} or paths
    return sorted(paths) if len(paths) <= _MOST_NAMESAKES else []


def dependence_on(module: Module, most: int) -> str:
    names = f" ({listed(module.dependents, most)})" if module.dependents else ""
    return (
        f"{module.path}: imported by {plural(len(module.dependents), 'module')}{names} and"
        f" {plural(len(module.tests), 'test')}; {module.reach} in all, directly or not"
    )


def _is_python(path: str) -> bool:
    return path.endswith(imports.PYTHON_SUFFIXES)


def _is_own(path: str) -> bool:
    return not _INSTALLED.search(path)
