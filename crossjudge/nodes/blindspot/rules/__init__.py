"""What code decides in a blindspot run."""
