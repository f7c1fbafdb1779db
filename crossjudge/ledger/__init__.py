"""The hash-chained log, its stores and the recorder."""
