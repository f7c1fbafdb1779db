"""The audit protocol: a report's numbers, figures and reasoning, each by the check that suits it."""
