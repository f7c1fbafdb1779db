"""How each protocol's steps are wired, and the runner."""
