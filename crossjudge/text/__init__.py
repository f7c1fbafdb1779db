"""Pure functions on text that several layers share."""
