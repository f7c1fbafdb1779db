"""The rethink protocol: it examines thinking, not facts, and gates nothing."""
