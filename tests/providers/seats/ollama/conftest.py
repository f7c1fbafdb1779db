import os
import shutil

import pytest

from tests.providers.seats.ollama.server import MODEL, THIN_MODEL, Ollama
from tests.providers.seats.ollama.weights import first_layer_only
from tests.support import ROOT

CACHE = ROOT / ".cache"
WEIGHTS = CACHE / "models/SmolLM2-135M-Instruct"


@pytest.fixture(scope="session")
def stopped_ollama(tmp_path_factory):
    """Has both models imported, and is not running."""
    folders = os.pathsep.join([str(CACHE / "ollama/bin"), *os.get_exec_path()])
    program = shutil.which("ollama", path=folders)
    if not (program and WEIGHTS.is_dir()):
        reason = "Ollama or its model is missing; .ci/install-ollama installs both"
        assert os.environ.get("CI") != "true", reason
        pytest.skip(reason)
    folder = tmp_path_factory.mktemp("ollama")
    with Ollama(program, folder).serving() as ollama:
        ollama.create(MODEL, WEIGHTS)
        ollama.create(THIN_MODEL, first_layer_only(WEIGHTS, folder / "thin", context=32_768))
    yield ollama
    # pytest keeps its last scratch folders, and this one takes 400 MB.
    shutil.rmtree(folder)


@pytest.fixture
def ollama(stopped_ollama):
    with stopped_ollama.serving() as ollama:
        yield ollama
