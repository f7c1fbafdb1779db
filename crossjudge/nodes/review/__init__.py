"""The review protocol."""
