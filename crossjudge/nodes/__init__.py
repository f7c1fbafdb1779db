"""Each protocol's steps, views and prompts, and the parts they share."""
