"""Following each file through a diff, or through a series of patches."""

from dataclasses import dataclass

from crossjudge.state.diffs import FileDiff


@dataclass(frozen=True, slots=True)
class Lineage:
    # The path that the contents had before the change. None if the change creates them.
    origin: str | None
    steps: tuple[FileDiff, ...]

    @property
    def exists(self) -> bool:
        return bool(self.steps) and self.steps[-1].change != "deleted"

    @property
    def mode(self) -> str | None:
        """None if the diff does not say."""
        return next((step.new_mode for step in reversed(self.steps) if step.new_mode), None)


_MOVED_AWAY = Lineage(None, ())


def lineages(files: list[FileDiff]) -> dict[str, Lineage]:
    """How each path that the change touches came to be as it is afterwards."""
    found: dict[str, Lineage] = {}
    for file in files:
        source = file.old_path or file.path
        earlier = found.get(source)
        # Within one diff, a copy or a second move is of the file as it was before the change.
        if earlier and file.old_path and earlier.origin == source:
            earlier = earlier if file.change == "renamed" and earlier.exists else None
        elif earlier is _MOVED_AWAY and file.old_path:
            earlier = None
        if earlier is None:
            earlier = Lineage(None if file.change == "added" else source, ())
        if file.change == "renamed":
            found[source] = _MOVED_AWAY
        found[file.path] = Lineage(earlier.origin, (*earlier.steps, file))
    return found
