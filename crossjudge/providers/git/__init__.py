"""Reading a git repository. Nothing here writes to one, or reaches a remote."""
