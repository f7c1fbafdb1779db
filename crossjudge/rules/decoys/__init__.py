"""Decoys: allegations on real lines, each resting on a statement that the diff contradicts."""

from crossjudge.rules.decoys.choosing import decoy_id, decoys_for

__all__ = ["decoy_id", "decoys_for"]
