"""Finding the words in a brief that tell its reader what to conclude."""

from crossjudge.rules.linting.matching import lint_text

__all__ = ["lint_text"]
