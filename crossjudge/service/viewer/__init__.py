"""The web viewer: static pages, and the read-only routes that feed them."""
