"""The walk protocol: a person decides on the findings of another run."""
