"""Deciding on the findings of a run."""
