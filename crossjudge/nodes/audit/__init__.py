"""The audit protocol: a report's numbers, figures and reasoning, each checked in its own way."""
