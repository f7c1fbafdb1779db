"""The outside world: seats, git, forges, evidence, programs and files."""

# Set by the command line. In anyone else's process, no object is hidden from the collector.
process_is_ours = False
