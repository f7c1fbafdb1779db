"""What code decides in a challenge."""
