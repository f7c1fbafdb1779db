import importlib.util
import os

import pytest


@pytest.fixture(scope="session")
def build_backend():
    if not importlib.util.find_spec("flit_core"):
        assert os.environ.get("CI") != "true", "CI must have the build backend"
        pytest.skip("flit_core is not installed; `python3 run.py test` installs it")
