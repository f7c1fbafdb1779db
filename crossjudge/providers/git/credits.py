"""Reading who is credited with a file or a folder."""

from pathlib import Path

from crossjudge.providers.git.process import Git, GitMissingError, records
from crossjudge.text.encoding import decode

MOST_COMMITS = 5_000


def commits_touching(target: Path) -> list[tuple[str, str]]:
    """Newest first: each id, with its author's line and message. Outside git there are none."""
    folder, name = (target, ".") if target.is_dir() else (target.parent, target.name)
    try:
        output = Git(folder).run(
            *("log", "-z", "--format=%h%nAuthor: %an <%ae>%n%B", "--encoding=UTF-8"),
            *("--no-show-signature", f"--max-count={MOST_COMMITS}", "--", name),
        )
    except GitMissingError:
        return []
    # Half a history could name one author and hide another.
    found = [] if output.returncode else records(output.stdout)
    return [(id, message) for id, _, message in (decode(each).partition("\n") for each in found)]
