"""Decoys: allegations on real lines, each resting on a statement that the diff contradicts."""

from crossjudge.nodes.review.decoys.choice import decoy_id, decoys_for

__all__ = ["decoy_id", "decoys_for"]
