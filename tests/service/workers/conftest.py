import pytest

from tests.support.postgres import cluster, postgres_url

__all__ = ["cluster", "postgres_url"]


@pytest.fixture
def fleet(tmp_path, postgres_url):
    from tests.service.workers.fleet import Fleet

    with Fleet(tmp_path, postgres_url) as fleet:
        yield fleet
