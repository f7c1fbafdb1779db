"""What a painted shape is to the text near it."""

from collections.abc import Iterable, Sequence
from typing import Any, Literal

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis, Tick
from matplotlib.collections import Collection, LineCollection, PathCollection, PolyCollection
from matplotlib.container import BarContainer
from matplotlib.contour import ContourSet
from matplotlib.figure import FigureBase
from matplotlib.legend import Legend
from matplotlib.offsetbox import OffsetBox
from matplotlib.patches import FancyArrowPatch, Shadow, Wedge
from matplotlib.path import Path
from matplotlib.spines import Spine
from matplotlib.table import Cell
from matplotlib.text import Text

Role = Literal[
    # Meant to be written on: a canvas or a text's box; an image or a mesh; a marked panel.
    "backdrop",
    "field",
    "panel",
    # A bar, wedge or cell, which may hold a label of its own.
    "holder",
    "patch",
    "points",
    "curve",
    "line",
    "gridline",
]
_FIELDS = ("draw_image", "draw_quad_mesh", "draw_gouraud_triangles")


def has_gid(owners: Iterable[Any], name: str) -> bool:
    return any(each.get_gid() in (f"crossjudge:{name}", f"doubleblind:{name}") for each in owners)


def role_of(painter: str, args: Sequence[Any], options: dict[str, Any], owners: list[Any]) -> Role:
    artist = owners[0]
    parent = next((owner for owner in owners if owner is not artist), None)
    if has_gid([artist], "panel"):
        return "panel"
    if _is_backdrop(artist, parent):
        return "backdrop"
    if painter in _FIELDS or _is_field(artist):
        return "field"
    if painter == "draw_markers":
        return "gridline" if isinstance(parent, Tick) else "points"
    if isinstance(artist, PathCollection):
        return "points"
    if isinstance(parent, Tick | Axis):
        return "gridline"
    if isinstance(artist, Collection):
        if isinstance(artist, LineCollection | ContourSet) or not len(artist.get_facecolor()):
            paths = artist.get_paths()
            return "line" if _is_ruled(paths, artist.get_transform()) else "curve"
        return "holder" if type(artist) is PolyCollection else "patch"
    if isinstance(artist, FancyArrowPatch):
        return "curve"
    if isinstance(artist, Wedge | Cell) or _is_bar(artist):
        return "holder"
    face = args[3] if len(args) > 3 else options.get("rgbFace")
    if face is not None and (len(face) < 4 or face[3]):
        return "patch"
    if _is_ruled([args[1]], args[2]):
        return "line"
    # The rim of polar axes runs through their outermost label by design.
    return "panel" if isinstance(artist, Spine) else "curve"


def _is_backdrop(artist: Any, parent: Any) -> bool:
    if isinstance(artist, Shadow):
        return isinstance(parent, Legend)
    if isinstance(parent, Text):
        return artist is parent.get_bbox_patch()
    if isinstance(parent, Legend):
        return artist is parent.get_frame()
    if isinstance(parent, Axes | FigureBase | OffsetBox):
        return artist is getattr(parent, "patch", None)
    # The walls of three-dimensional axes.
    return isinstance(parent, Axis) and artist is getattr(parent, "pane", None)


def _is_field(artist: Any) -> bool:
    if isinstance(artist, ContourSet):
        return bool(artist.filled)
    # Coloured by value, as `pcolor` and `hexbin` are.
    return isinstance(artist, PolyCollection) and artist.get_array() is not None


def _is_bar(artist: Any) -> bool:
    # `bar` is what pins a rectangle's base to the edge of the axes, and that is quick to test.
    if not (artist.axes and (artist.sticky_edges.x or artist.sticky_edges.y)):
        return False
    return any(isinstance(each, BarContainer) and artist in each for each in artist.axes.containers)


def _is_ruled(paths: Iterable[Any], transform: Any) -> bool:
    """Whether every stretch is horizontal or vertical."""
    for path in paths:
        points = transform.transform(path.vertices)
        steps = np.abs(np.diff(points, axis=0))
        if path.codes is not None:
            steps = steps[~np.isin(path.codes[1:], (Path.MOVETO, Path.CLOSEPOLY))]
        if (steps.min(axis=1) > 0.01 * steps.max(axis=1)).any():
            return False
    return True
