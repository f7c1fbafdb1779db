"""The claim protocol."""
