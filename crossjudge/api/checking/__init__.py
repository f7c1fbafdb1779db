"""The checks that need no model: a brief's wording, a figure's text, and a reader's packet."""

from crossjudge.api.checking.briefs import lint
from crossjudge.api.checking.figures import arender_figure, render_figure
from crossjudge.api.checking.packets import packet

__all__ = ["arender_figure", "lint", "packet", "render_figure"]
