"""Settings, seats and the trusted revision: what a run is set up from."""
