"""The outside world: models, git and files."""
