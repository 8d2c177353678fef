"""A thread that lets go of other frameworks' arrays once the GPU is done with them."""

import os
import threading
import time

from . import _core

_FIRST_PAUSE = 0.02
_LONGEST_PAUSE = 0.25

_has_arrays = threading.Event()


def _sweep_for_ever() -> None:
    while _has_arrays.wait():
        _has_arrays.clear()
        pause = _FIRST_PAUSE
        time.sleep(pause)
        while _core._sweep():  # A captured graph may keep one for hours.
            pause = min(1.1 * pause, _LONGEST_PAUSE)
            time.sleep(pause)


def wake() -> None:
    _has_arrays.set()


os.register_at_fork(after_in_child=_core._abandon_arrays)
threading.Thread(target=_sweep_for_ever, name="cukiln-sweeper", daemon=True).start()
