"""All that happens before a blindspot run's first event."""
