"""The diff of two trees, with source that git takes for binary shown as text."""

import re
from dataclasses import dataclass

from crossjudge.providers.git.objects import path_text, read_blobs
from crossjudge.providers.git.scratch import Scratch
from crossjudge.text.diffs.formats import is_true_binary, wide_text
from crossjudge.text.diffs.names import quote

_SECTION_START = re.compile(rb"\n(?=diff --git )")
_BINARY_LINE = b"\nBinary files "


@dataclass(frozen=True)
class _Pair:
    """What one section of the patch compares. A side that does not exist has no blob."""

    old_path: bytes
    new_path: bytes
    old_blob: str | None
    new_blob: str | None


@dataclass(frozen=True)
class Patch:
    data: bytes
    binaries: frozenset[str]
    touches_attributes: bool


def diff_trees(scratch: Scratch, old: str, new: str) -> Patch:
    options = ("-r", "-M", "-z", "--raw", "--patch", "--ignore-submodules=none")
    listing, _, data = scratch.pristine.output("diff-tree", *options, old, new).partition(b"\0\0")
    pairs = _read_pairs(listing)
    binaries: frozenset[str] = frozenset()
    if _BINARY_LINE in data:
        data, binaries = _reveal_source(scratch, pairs, data)
    paths = [path for pair in pairs for path in (pair.old_path, pair.new_path)]
    return Patch(data, binaries, any(path.lower().endswith(b".gitattributes") for path in paths))


def _read_pairs(listing: bytes) -> list[_Pair]:
    pairs = []
    fields = iter(listing.split(b"\0") if listing else ())
    for entry in fields:
        *_, old_id, new_id, status = entry.decode().split()
        old, new = (blob if blob.strip("0") else None for blob in (old_id, new_id))
        path = next(fields)
        if status == "T":
            # Git writes a change of type as a deletion and an addition.
            pairs += [_Pair(path, path, old, None), _Pair(path, path, None, new)]
        else:
            pairs.append(_Pair(path, next(fields) if status[0] == "R" else path, old, new))
    return pairs


def _sections(patch: bytes) -> list[bytes]:
    """Each without its last line feed."""
    return _SECTION_START.split(patch[:-1]) if patch else []


def _reveal_source(
    scratch: Scratch, pairs: list[_Pair], data: bytes
) -> tuple[bytes, frozenset[str]]:
    sections = _sections(data)
    hidden = {
        place: pair
        for place, (pair, section) in enumerate(zip(pairs, sections, strict=True))
        if _BINARY_LINE in section
    }
    ids = [blob for pair in hidden.values() for blob in (pair.old_blob, pair.new_blob) if blob]
    blobs = read_blobs(scratch.pristine, ids)
    binaries = set()
    sources = {}
    for place, pair in hidden.items():
        old, new = blobs.get(pair.old_blob or "", b""), blobs.get(pair.new_blob or "", b"")
        sides = ((pair.old_path, old), (pair.new_path, new))
        if all(is_true_binary(path_text(path), content) for path, content in sides if content):
            binaries.add(path_text(pair.new_path))
        else:
            texts = _as_utf8(old), _as_utf8(new)
            sources[place] = texts if any(texts) else (old, new)
    for place, hunks in _text_hunks(scratch, sources).items():
        pair = hidden[place]
        header = sections[place].partition(_BINARY_LINE)[0]
        old_label = _label(b"--- ", b"a/" + pair.old_path if pair.old_blob else None)
        new_label = _label(b"+++ ", b"b/" + pair.new_path if pair.new_blob else None)
        sections[place] = b"\n".join([header, old_label, new_label, hunks])
    return b"\n".join([*sections, b""]), frozenset(binaries)


def _as_utf8(content: bytes) -> bytes:
    text = wide_text(content)
    return content if text is None else text.encode()


def _label(marker: bytes, name: bytes | None) -> bytes:
    if name is None:
        return marker + b"/dev/null"
    return marker + quote(name) + (b"\t" if b" " in name else b"")


def _text_hunks(scratch: Scratch, sources: dict[int, tuple[bytes, bytes]]) -> dict[int, bytes]:
    """Compares all the files in one process."""
    hunks = {place: _rewrite(old) for place, (old, new) in sources.items() if old == new}
    differing = sorted(sources.keys() - hunks.keys())
    if not differing:
        return hunks
    for side, name in enumerate(("old", "new")):
        (scratch.folder / name).mkdir(exist_ok=True)
        for stale in (scratch.folder / name).iterdir():
            stale.unlink()
        for place in differing:
            (scratch.folder / name / f"{place:09}").write_bytes(sources[place][side])
    git = scratch.pristine
    result = git.run("diff", "--no-index", "--text", "--no-renames", "old", "new")
    sections = _sections(result.stdout)
    if result.returncode != 1 or len(sections) != len(differing):
        raise git.failure("diff", result)
    for place, section in zip(differing, sections, strict=True):
        hunks[place] = section[section.index(b"\n@@ ") + 1 :]
    return hunks


def _rewrite(text: bytes) -> bytes:
    """A change of encoding alone rewrites every line, and is shown so."""
    lines = text.removesuffix(b"\n").split(b"\n")
    ending = [] if text.endswith(b"\n") else [b"\\ No newline at end of file"]
    removed, added = ([marker + line for line in lines] + ending for marker in (b"-", b"+"))
    return b"\n".join([b"@@ -1,%d +1,%d @@" % (len(lines), len(lines)), *removed, *added])
