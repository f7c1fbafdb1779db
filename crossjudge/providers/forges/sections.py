"""A forge's changed files as sections of a diff in git's format."""

from crossjudge.providers.forges.forge import ChangedFile
from crossjudge.state.diffs import FileDiff
from crossjudge.state.errors import UsageError
from crossjudge.text.diffs import diff_text, parse_diff
from crossjudge.text.diffs.names import quote

PLAIN_MODE = "100644"


def listed_section(file: ChangedFile) -> bytes | None:
    """None unless the forge's list holds the whole of the file's change."""
    if file.is_content_same:
        return _header(file) if _header(file).count(b"\n") > 1 else None
    if not file.patch or not file.patch.startswith("@@ "):
        return None
    hunks = file.patch.removesuffix("\n").encode(errors="replace")
    section = _header(file) + b"--- %s\n+++ %s\n%s\n" % (*_labels(file, b"\t"), hunks)
    parsed = parsed_section(section)
    is_whole = parsed and file.counts in (None, (parsed.added, parsed.removed))
    return section if is_whole else None


def unread_section(file: ChangedFile) -> bytes:
    """Says that the file changed and no more, which leaves the review incomplete."""
    return _header(file) + b"Binary files %s and %s differ\n" % _labels(file, b"")


def parsed_section(section: bytes) -> FileDiff | None:
    """None if it is damaged, or is not about exactly one file."""
    try:
        files = parse_diff(diff_text(section))
    except UsageError:
        return None
    return files[0] if len(files) == 1 else None


def as_changed_file(file: FileDiff) -> ChangedFile:
    is_new = file.change in ("added", "copied")
    return ChangedFile(
        old_path=None if is_new else file.old_path or file.path,
        new_path=None if file.change == "deleted" else file.path,
        old_mode=file.old_mode,
        new_mode=file.new_mode,
    )


def quoted(path: str) -> bytes:
    return quote(path.encode(errors="replace"))


def _header(file: ChangedFile) -> bytes:
    old, new = file.old_path or file.path, file.path
    modes = []
    if file.old_path is None:
        modes = [f"new file mode {file.new_mode or PLAIN_MODE}"]
    elif file.new_path is None:
        modes = [f"deleted file mode {file.old_mode or PLAIN_MODE}"]
    elif file.old_mode and file.new_mode and file.old_mode != file.new_mode:
        modes = [f"old mode {file.old_mode}", f"new mode {file.new_mode}"]
    elif file.new_mode not in (None, PLAIN_MODE) and not file.is_content_same:
        # Only this line can say that the file is a link or a submodule.
        modes = [f"index 0000001..0000002 {file.new_mode}"]
    lines = [b"diff --git %s %s" % (quoted(f"a/{old}"), quoted(f"b/{new}"))]
    lines += [mode.encode() for mode in modes]
    if old != new:
        lines += [b"rename from " + quoted(old), b"rename to " + quoted(new)]
    return b"\n".join([*lines, b""])


def _labels(file: ChangedFile, after_spaces: bytes) -> tuple[bytes, bytes]:
    old, new = (
        quoted(side + path) + (after_spaces if " " in path else b"") if path else b"/dev/null"
        for side, path in (("a/", file.old_path), ("b/", file.new_path))
    )
    return old, new
