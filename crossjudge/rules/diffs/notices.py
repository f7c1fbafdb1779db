"""Changes that a tool reports in one line, without their contents."""

import re
from dataclasses import replace

from crossjudge.rules.diffs.names import NO_FILE, plain_path, split_pair, tidy, unquote
from crossjudge.state.diffs import SUBMODULE_MODE, Change, FileDiff

_ONLY_IN = re.compile(r"Only in (.+?): (.+)")
_DIFFER = re.compile(r"(Binary files|Files|Symbolic links) (.+) differ")
_HG_BINARY = re.compile(r"Binary file (.+) has changed")
_OTHER_KIND = re.compile(r"File (.+?) is a [a-z ]{1,30} while file ")
_SUBMODULE = re.compile(
    r"Submodule (.+?) (?:[0-9a-f]{4,64}\.{2,3}[0-9a-f]{4,64}(?: \(([a-z ]{1,30})\))?:?"
    r"|contains (?:modified|untracked) content)"
)
_SUBMODULE_CHANGES: dict[str, Change] = {"new submodule": "added", "submodule deleted": "deleted"}
_BAZAAR = re.compile(r"=== (added|removed|modified|renamed) (?:file|symlink) '(.+)'")


def read_notice(line: str, at: int) -> FileDiff | None:
    file = _described(line)
    return file and replace(file, header=(line,), start=at, end=at + 1)


def _described(line: str) -> FileDiff | None:
    if found := _ONLY_IN.fullmatch(line):
        return FileDiff(tidy(f"{unquote(found[1])}/{unquote(found[2])}"), unread=True)
    if (found := _DIFFER.fullmatch(line)) and " and " in found[2]:
        old, new = split_pair(found[2], " and ")
        change: Change = "added" if old == NO_FILE else "deleted" if new == NO_FILE else "modified"
        file = FileDiff(plain_path(old, new), change=change)
        return _binary(file) if found[1] == "Binary files" else replace(file, unread=True)
    if found := _HG_BINARY.fullmatch(line):
        return _binary(FileDiff(found[1]))
    if found := _OTHER_KIND.match(line):
        return FileDiff(tidy(unquote(found[1])), unread=True)
    if found := _SUBMODULE.fullmatch(line):
        change = _SUBMODULE_CHANGES.get(found[2], "modified")
        return FileDiff(
            found[1],
            change=change,
            submodule=True,
            old_mode=None if change == "added" else SUBMODULE_MODE,
            new_mode=None if change == "deleted" else SUBMODULE_MODE,
        )
    if found := _BAZAAR.match(line):
        old, arrow, new = found[2].partition("' => '")
        if arrow:
            return FileDiff(new, old_path=old, change="renamed")
        verb = found[1]
        return FileDiff(
            old,
            change="added" if verb == "added" else "deleted" if verb == "removed" else "modified",
        )
    return None


def _binary(file: FileDiff) -> FileDiff:
    return replace(file, binary=True, added=None, removed=None)
