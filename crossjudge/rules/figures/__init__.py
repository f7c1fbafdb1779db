"""The rules for a figure's text, applied to measurements."""

from crossjudge.rules.figures.faults import MIN_RATIO, SCALE, Fault, faults_in, problems_in

__all__ = ["MIN_RATIO", "SCALE", "Fault", "faults_in", "problems_in"]
