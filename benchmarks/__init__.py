"""Measurements against loopback servers. docs/benchmarks.md describes them."""
