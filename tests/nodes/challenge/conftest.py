import pytest

from tests.support.challenges import Range


@pytest.fixture
def field(tmp_path):
    with Range(tmp_path) as field:
        yield field
