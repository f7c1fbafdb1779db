"""Reading the target: a document, or a diff."""

import hashlib
import os
import re
from dataclasses import dataclass, field
from pathlib import Path

from crossjudge.api.challenge.options import ChallengeOptions
from crossjudge.api.launching import Setup
from crossjudge.api.ledgers import Location
from crossjudge.providers.files import read_bytes
from crossjudge.providers.git import head_commit
from crossjudge.rules.diffs import diff_text, parse_diff, shown_diff
from crossjudge.rules.text import decode_document, split_lines, well_formed
from crossjudge.state.diffs import FileDiff
from crossjudge.state.errors import UsageError
from crossjudge.state.sources import Source

MAX_TARGET_BYTES = 2_000_000
_FEWEST_WORDS = 4
_FILE_NAME = re.compile(r"\A\S*[/\\].*\Z|\A.*\.(?:md|markdown|txt|rst|adoc|diff|patch|pdf|docx)\Z")
# A document that quotes a diff further down is still a document.
_DIFF_START = re.compile(r"\s*(?:diff -|--- .*\n\+\+\+ |Index: |(?:From|commit) [0-9a-f]{40})")


@dataclass(frozen=True)
class Given:
    name: str
    sha256: str
    # Not masked yet.
    text: str
    # Set if it is a diff.
    change: Source | None = None
    files: list[FileDiff] = field(default_factory=list)


def read_target(setup: Setup, options: ChallengeOptions) -> Given:
    target, text = options.target, options.text
    if (target is None) == (text is None):
        raise UsageError("Give the target once.", "Name a file, or pass its text.")
    if isinstance(target, str) and _is_prose(target):
        target, text = None, target
    if target is None:
        name, data = "target", well_formed(text or "").encode()
    else:
        name, data = name_of(setup, target), read_bytes(Path(target), "target", MAX_TARGET_BYTES)
    if len(data) > MAX_TARGET_BYTES:
        raise UsageError("The target is larger than 2 MB.", "Challenge it in smaller pieces.")
    sha256, document = hashlib.sha256(data).hexdigest(), decode_document(data)
    if not document.strip():
        raise UsageError("The target is empty.", "There is nothing to challenge.")
    patch = diff_text(data)
    if not (options.symptoms or name.endswith((".diff", ".patch")) or _DIFF_START.match(patch)):
        if "\0" in document or document.startswith("%PDF-"):
            raise UsageError(f"The target {name} is not text.", "Export it as Markdown or text.")
        return Given(name, sha256, document)
    try:
        files = parse_diff(patch)
    except UsageError as error:
        why = "--symptoms needs the fix as a diff. " if options.symptoms else ""
        raise UsageError(f"{why}{name}: {error.cause}", error.cure) from None
    message = "".join(f"{line}\n" for line in split_lines(patch)[: files[0].start])
    base = head_commit(setup.root) if setup.root else None
    change = Source(kind="text" if target is None else "file", description=name, base=base)
    return Given(name, sha256, message + shown_diff(patch), change, files)


def name_of(setup: Setup, path: Location) -> str:
    """As seats will cite it: from the top of the project, if it lies there."""
    if str(path) == "-":
        return "stdin"
    file, top = Path(path).absolute(), setup.project.folder.resolve()
    file = file.parent.resolve() / file.name
    return well_formed(file.relative_to(top).as_posix() if file.is_relative_to(top) else file.name)


def _is_prose(target: str) -> bool:
    """A mistyped path must stay an error."""
    is_wordy = len(target.split()) >= _FEWEST_WORDS and not _FILE_NAME.match(target)
    return is_wordy and not os.path.lexists(target)
