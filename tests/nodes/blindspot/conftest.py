from pathlib import Path

import pytest

from tests.support.blindspots import Audits


@pytest.fixture
def audits(tmp_path):
    with Audits(tmp_path) as audits:
        audits.sit()
        yield audits


@pytest.fixture
def claude():
    """~/.claude"""
    return Path.home() / ".claude"
