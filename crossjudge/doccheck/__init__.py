"""Checks of a document that need no model: its numbers, its brief and its figures."""

from pathlib import Path

DEFAULT_BRIEF = Path(__file__).with_name("brief.md")
# What each layer of an audit cannot see. Every report says so.
BLIND_SPOTS: dict[str, str] = {
    "trace": "trace shows that a number is stored, not that its sentence is true. A right number"
    " in a false sentence passes.",
    "render": "render checks that a figure's text can be read. A clean figure whose shape"
    " misleads, such as bars on a cut axis, passes.",
    "read": "The reader weighs reasoning and runs nothing. A plausible invented number can pass"
    " it; trace catches that.",
}


def blind_spot(layer: str) -> str:
    return f"Blind spot: {BLIND_SPOTS[layer]}"
