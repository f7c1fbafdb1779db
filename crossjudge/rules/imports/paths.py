"""From the paths and URIs that tools write to paths in the repository."""

import posixpath
import re
from collections.abc import Sequence
from urllib.parse import unquote

# What stands in a recorded output for the folder in which an analyzer ran.
SCRATCH_ROOT = "/reviewed"

_FILE_URI = re.compile(r"file:(?://(?:localhost)?(?=/|[A-Za-z]:))?", re.IGNORECASE)
_DRIVE = re.compile(r"/?([A-Za-z]:)(?=/|$)")
_SCHEME = re.compile(r"[A-Za-z][A-Za-z0-9+.-]+://")


def from_uri(uri: str) -> str:
    """Many tools write plain paths here, so "#" and "?" are taken as part of the name."""
    scheme = _FILE_URI.match(uri)
    return unquote(uri[scheme.end() :] if scheme else uri)


def is_absolute(path: str) -> bool:
    path = path.replace("\\", "/")
    return path.startswith("/") or bool(_DRIVE.match(path) or _SCHEME.match(path))


def relative_to(path: str, roots: Sequence[str]) -> str:
    """A path under no root stays absolute, so that it is not mistaken for another file."""
    path = _normalised(from_uri(path) if path.lower().startswith("file:/") else path)
    for root in map(_normalised, roots):
        prefix = root.rstrip("/") + "/"
        start = f"{path}/"[: len(prefix)]
        on_windows = _DRIVE.match(root)
        if root and (start == prefix or (on_windows and start.lower() == prefix.lower())):
            return path[len(prefix) :]
    return path


def _normalised(path: str) -> str:
    if _SCHEME.match(path):
        return path
    path = path.replace("\\", "/").removeprefix("//?/")
    if drive := _DRIVE.match(path):
        path = drive[1].upper() + path[drive.end() :]
    path = posixpath.normpath(path)
    return "" if path == "." else path
