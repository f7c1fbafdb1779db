"""The checks that need no model: a brief's wording, a figure's text, and a reader's packet."""

from crossjudge.doccheck.briefs.lint import lint
from crossjudge.doccheck.figures.render import arender_figure, render_figure
from crossjudge.doccheck.packet import packet

__all__ = ["arender_figure", "lint", "packet", "render_figure"]
