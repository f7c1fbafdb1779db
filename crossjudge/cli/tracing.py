"""`trace`."""

COMMANDS = ()
