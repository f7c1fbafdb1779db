"""Pure functions: everything that code decides."""
