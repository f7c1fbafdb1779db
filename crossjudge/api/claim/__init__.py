"""Starting a claim check."""
