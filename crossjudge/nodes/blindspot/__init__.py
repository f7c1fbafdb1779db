"""Blindspot: an inside and an outside audit of work that a model would grade for itself."""
