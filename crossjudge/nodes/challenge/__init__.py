"""The challenge protocol: attack, refutation and cross-check."""
