"""Standing in for a later release, within one test."""

from crossjudge.graphs.registry import BUILT_IN, protocol_named

REWORDED = "Take your time.\n"


def change_protocol(monkeypatch, name, **parts):
    """In place, since its own modules hold it too."""
    for part, value in parts.items():
        monkeypatch.setitem(vars(protocol_named(name)), part, value)


def raise_version(monkeypatch, name):
    change_protocol(monkeypatch, name, version=protocol_named(name).version + 1)


def without_rules(monkeypatch, names=BUILT_IN):
    """Every version is raised, and whatever applies a protocol's rules fails."""

    def refuse(*_, **__):
        raise AssertionError("Today's rules were applied to another code's run.")

    for name in names:
        raise_version(monkeypatch, name)
        change_protocol(monkeypatch, name, open=refuse, conclude=refuse, state=refuse)


def reword_templates(monkeypatch, name):
    """A release in which every template ends in REWORDED."""
    templates = {key: text + REWORDED for key, text in protocol_named(name).templates().items()}
    raise_version(monkeypatch, name)
    change_protocol(monkeypatch, name, templates=lambda: templates)
