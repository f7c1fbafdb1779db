"""Pinning the code that seats may read, so that no later edit changes what a run sees."""

from pathlib import Path
from typing import NamedTuple

from crossjudge.api.challenge.targets import Given
from crossjudge.api.launching import Setup
from crossjudge.api.ledgers import Location
from crossjudge.providers import git
from crossjudge.providers.texts import capture_texts
from crossjudge.rules.diffs import diff_text, parse_diff
from crossjudge.rules.secrets import is_secret_path, mask
from crossjudge.rules.text import listed, split_lines
from crossjudge.state.errors import UsageError
from crossjudge.state.report import Notice
from crossjudge.state.sources import Checkout
from crossjudge.state.texts import TextFile

# Both go into the log.
MAX_FOLDER_BYTES = 20_000_000
MAX_UNCOMMITTED_BYTES = 5_000_000


class Code(NamedTuple):
    checkout: Checkout | None = None
    overlay: str = ""
    files: tuple[TextFile, ...] = ()


def pin_code(setup: Setup, given: Given, shown: str, folder: Location | None) -> Code:
    if folder is not None:
        return Code(files=_captured(setup, Path(folder)))
    if not setup.root:
        return Code()
    if given.files and (checkout := git.matching_checkout(setup.root, given.files)):
        return Code(checkout, shown)
    if setup.options.host:
        # An outsider's run reads nothing that was never committed.
        return _committed(setup.root)
    if given.files:
        message = (
            "The diff neither starts nor ends at HEAD, so seats read the working tree as it is."
        )
        setup.notices.append(Notice(code="diff_elsewhere", message=message))
    try:
        return _working_tree(setup, setup.root)
    except UsageError as error:
        message = f"Seats read HEAD, without the uncommitted work. {error.cause}"
        notice = Notice(code="code_unread", message=message, cure=error.cure, prominent=True)
        setup.notices.append(notice)
        return _committed(setup.root)


def _committed(root: Path) -> Code:
    return Code(Checkout(root=str(root), commit=git.head_commit(root), apply_diff=False))


def _working_tree(setup: Setup, root: Path) -> Code:
    capture = git.capture(root, base="HEAD", untracked=True)
    text = diff_text(capture.data)
    lines = split_lines(text)
    overlay = "".join(
        f"{line}\n"
        for file in parse_diff(text)
        if not any(is_secret_path(path) for path in (file.path, file.old_path) if path)
        for line in (file.header if file.binary else lines[file.start : file.end])
    )
    if len(overlay.encode()) > MAX_UNCOMMITTED_BYTES:
        raise UsageError("It is larger than 5 MB.", "Commit it, or have git ignore it.")
    return Code(capture.checkout, mask(overlay, setup.secrets).text)


def _captured(setup: Setup, folder: Path) -> tuple[TextFile, ...]:
    if not folder.is_dir():
        raise UsageError(f"{folder} is not a folder.", "--code takes the folder of the code.")
    folder = folder.resolve()
    # A package's imports start with its own name, so its paths must too.
    base = folder.parent if (folder / "__init__.py").is_file() else folder
    captured = capture_texts(folder, base, most_bytes=MAX_FOLDER_BYTES)
    if unread := [each.path for each in captured.unread]:
        message = f"Seats could not read {listed(unread)}."
        setup.notices.append(Notice(code="code_unread", message=message))
    texts = captured.texts.items()
    return tuple(TextFile(path=path, text=mask(text, setup.secrets).text) for path, text in texts)
