"""What code decides about a claim: scores, sources and the gate."""
