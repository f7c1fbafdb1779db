"""What a review takes besides the diff: conventions, waivers, globs and others' findings."""

import os
import re
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from pathlib import Path

from crossjudge.api.ledgers import Location
from crossjudge.api.project import Project
from crossjudge.api.review.changes import Change
from crossjudge.api.review.panel import Panel
from crossjudge.api.seating import TOOL_FAMILY, unused_name
from crossjudge.api.validation import parse_toml, validated
from crossjudge.providers.files import read_bytes
from crossjudge.rules.diffs import is_binary_format
from crossjudge.rules.secrets import mask, secret_values
from crossjudge.rules.text import decode_document, listed
from crossjudge.state.config import WaiverFile
from crossjudge.state.diffs import FileDiff
from crossjudge.state.errors import UsageError
from crossjudge.state.findings import Waiver
from crossjudge.state.report import Notice
from crossjudge.state.review import Finder
from crossjudge.state.seats import Seat

WAIVER_FILE = "crossjudge-waivers.toml"
MAX_FINDINGS_BYTES = 50_000_000
_CONVENTION_FILES = ("AGENTS.md", "CLAUDE.md", "CONTRIBUTING.md", ".github/CONTRIBUTING.md")


def read_conventions(project: Project) -> str:
    texts: dict[str, str] = {}
    for name in _CONVENTION_FILES:
        if text := project.read(Path(name), "convention file", committed_only=True):
            texts.setdefault(text, name)
    joined = "\n".join(f"# From {name}\n\n{text}" for text, name in texts.items())
    return mask(joined, secret_values(os.environ)).text


def read_waivers(project: Project) -> list[Waiver]:
    """Those in force today. The log holds only these, so a replay needs no clock."""
    text = project.read(Path(WAIVER_FILE), "waiver file") or ""
    table = parse_toml(text, WAIVER_FILE)
    if "waiver" in table and "waivers" not in table:
        table["waivers"] = table.pop("waiver")
    in_force = []
    for number, waiver in enumerate(validated(WaiverFile, table, WAIVER_FILE).waivers, 1):
        if not re.fullmatch(r"[0-9a-f]{16}", waiver.fingerprint) or not waiver.reason.strip():
            cause = f"{WAIVER_FILE}: waiver {number} needs a finding's fingerprint and a reason."
            raise UsageError(cause, "Copy the fingerprint from the report, and say why.")
        if waiver.expires and waiver.expires < datetime.now(UTC).date():
            message = f"The waiver for {waiver.fingerprint} expired on {waiver.expires}."
            cure = f"Renew or remove it in {WAIVER_FILE}."
            project.notices.append(Notice(code="waiver_expired", message=message, cure=cure))
        else:
            in_force.append(waiver)
    return in_force


def excluded_paths(
    files: Sequence[FileDiff], include: Sequence[str], exclude: Sequence[str]
) -> list[str]:
    if not include and not exclude:
        return []
    from crossjudge.rules.globs import glob_matcher

    wanted, unwanted = glob_matcher(include), glob_matcher(exclude)

    def is_out(path: str) -> bool:
        return unwanted(path) or (bool(include) and not wanted(path))

    # Moving a file into an excluded folder must not hide that it left a reviewed one.
    return [f.path for f in files if is_out(f.path) and is_out(f.old_path or f.path)]


def skipped_files(change: Change, excluded: Sequence[str]) -> dict[str, str]:
    # Only for a supplied diff is the name all that there is to go by.
    supplied = change.source.kind in ("file", "stdin", "text")
    with_text = {file.path for file in change.files if file.hunks}
    binaries = [
        file.path
        for file in change.files
        if file.binary and file.path not in with_text
        if file.path in change.binaries or (supplied and is_binary_format(file.path))
    ]
    return dict.fromkeys(binaries, "a binary file") | dict.fromkeys(excluded, "excluded by a glob")


def nothing_reviewed(excluded: Sequence[str], findings: Sequence[Location]) -> Iterator[Notice]:
    """For a change that gives the seats nothing to read."""
    if excluded:
        message = f"The globs leave nothing to review: they exclude {listed(excluded)}."
        cure = "Check `include` and `exclude`."
        yield Notice(code="nothing_reviewed", message=message, cure=cure, prominent=True)
    if findings:
        message = f"With no change to read, no one judged {listed(list(map(str, findings)))}."
        yield Notice(code="nothing_reviewed", message=message, prominent=True)


def add_findings(panel: Panel, paths: Sequence[Location], folder: Path) -> None:
    """Each tool in each file joins the panel as a finder that has already answered."""
    for path in map(Path, paths):
        from crossjudge.rules.imports import read_findings

        text = decode_document(read_bytes(path, "findings file", MAX_FINDINGS_BYTES))
        try:
            groups = read_findings(mask(text, secret_values(os.environ)).text, [str(folder)])
        except UsageError as error:
            raise UsageError(f"{path}: {error.cause}", error.cure) from None
        for group in groups:
            name = unused_name(group.tool, panel.seats)
            family = unused_name(group.family or TOOL_FAMILY, ())
            panel.seats[name] = Seat(name=name, family=family, context_tokens=1, max_tokens=1)
            panel.finders.append(Finder(name=name, seat=name, lens="", drafts=group.drafts))
