"""`lint`, `render` and `packet`."""

COMMANDS = ()
