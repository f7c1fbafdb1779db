"""The tables of `crossjudge.toml`. They load with every run, so they import little."""
