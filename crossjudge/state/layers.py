"""The layers of an audit, and what each cannot see. Every report says so."""

from typing import Literal

Layer = Literal["trace", "render", "read"]

BLIND_SPOTS: dict[Layer, str] = {
    "trace": "trace shows that a number is stored, not that its sentence is true. A right number"
    " in a false sentence passes.",
    "render": "render checks that a figure's text can be read. A clean figure whose shape"
    " misleads, such as bars on a cut axis, passes.",
    "read": "The reader weighs reasoning and runs nothing. A plausible invented number can pass"
    " it; trace catches that.",
}


def blind_spot(layer: Layer) -> str:
    return f"Blind spot: {BLIND_SPOTS[layer]}"
