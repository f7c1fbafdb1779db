import pytest

from crossjudge.text.quotes import is_quoted_in


@pytest.mark.parametrize(
    ("quote", "source", "holds"),
    [
        ("workers: 12", "workers: 1\n2 failed", False),
        ("12 rows", "| 1 | 2 | rows |", False),
        ("took 1 2 seconds", "It took 12 seconds.", False),
        ("workers: 1 2 failed", "workers: 1\n2 failed", True),
        ("up to 10000 rows", "It holds up to 10\u202f000 rows.", True),
    ],
)
def test_separate_numbers_never_join(quote, source, holds):
    assert is_quoted_in(quote, source) is holds
