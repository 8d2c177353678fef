import os

import pytest

pytest_plugins = ["pytester"]
os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")


@pytest.fixture(scope="session", autouse=True)
def _own_folders(tmp_path_factory):
    folder = tmp_path_factory.mktemp("stored")
    os.environ["CUKILN_CACHE_DIR"] = str(folder / "cache")
    os.environ["CUKILN_CACHE_HEADERS"] = "0"
    os.environ["CUKILN_TUNING_FILE"] = str(folder / "tuning.json")


@pytest.fixture
def gpu(engine):
    if engine.device.emulated:
        pytest.skip("it needs a GPU")
    return engine
