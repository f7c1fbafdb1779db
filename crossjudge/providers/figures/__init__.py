"""Running a figure script, and measuring what it draws. Only its process imports matplotlib."""

from crossjudge.providers.figures.outlines import write_outline
from crossjudge.providers.figures.running import measure

__all__ = ["measure", "write_outline"]
