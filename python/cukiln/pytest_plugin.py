"""Gives tests the fixture `engine`."""

import os
from collections.abc import Iterator

import pytest

import cukiln


@pytest.fixture(scope="session")
def _cukiln_engine() -> cukiln.Engine:
    device = os.environ.get("CUKILN_DEVICE") or "auto"
    engine = cukiln.Engine(device)
    return cukiln.Engine(device, checked=True) if engine.device.emulated else engine


@pytest.fixture
def engine(_cukiln_engine: cukiln.Engine) -> Iterator[cukiln.Engine]:
    """A cukiln.Engine on CUKILN_DEVICE, else on a GPU, else on the emulator with every check.

    A kernel's fault that the test has not waited for counts against that test, and not the next.
    """
    yield _cukiln_engine
    _cukiln_engine.synchronize()
