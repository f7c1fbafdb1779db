"""Starting a blindspot run."""
