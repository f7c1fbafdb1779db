"""Scoring reviewers against known defects."""
