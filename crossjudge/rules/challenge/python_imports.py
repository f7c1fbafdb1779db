"""Which of a repository's files a Python file imports.

Statements are found by scanning, since `ast` refuses a whole file for one line of another
version's syntax, and is several times slower.
"""

import posixpath
import re
from collections import defaultdict
from collections.abc import Collection, Iterator

SUFFIXES = (".py", ".pyi")
_SOURCE_FOLDERS = ("", "src", "lib")
_GAP = r"(?:[ \t]|\\\n)"
_TOKEN = re.compile(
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


def statements_in(text: str) -> Iterator[tuple[str | None, list[str]]]:
    """What follows `from`, if anything, and the names that follow `import`."""
    for match in _TOKEN.finditer(text.replace("\r\n", "\n")):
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
