"""Starting a review: from options, a repository and config to the first event."""
