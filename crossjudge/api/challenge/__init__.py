"""Challenging a plan, a design or a change."""
