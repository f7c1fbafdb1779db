"""Checks of a document that need no model: its numbers, its brief and its figures."""

from pathlib import Path

DEFAULT_BRIEF = Path(__file__).with_name("brief.md")
