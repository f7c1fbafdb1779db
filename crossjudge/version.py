"""Which crossjudge this is."""

from functools import cache

__version__ = "0.2.0"


@cache
def source_digest() -> str:
    """A hash of the package's code and templates, the same wherever they are installed.

    The version cannot tell two codes apart, since people install from clones.
    """
    from hashlib import sha256
    from pathlib import Path

    root, digest = Path(__file__).parent, sha256()
    # A name that starts with a dot is an editor's or a file manager's.
    paths = [*root.rglob("[!.]*.py"), *root.rglob("templates/**/[!.]*.md")]
    for name, path in sorted((path.relative_to(root).as_posix(), path) for path in paths):
        text = path.read_bytes().replace(b"\r\n", b"\n")
        digest.update(b"%b\0%d\0%b" % (name.encode(), len(text), text))
    return digest.hexdigest()
