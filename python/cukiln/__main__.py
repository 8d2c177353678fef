"""Runs the `cukiln` command that came with the package."""

import os
import signal
import sys
from typing import NoReturn

from . import _core


def main() -> NoReturn:
    program = os.path.join(os.path.dirname(_core.__file__), "bin", "cukiln")
    for number in (signal.SIGPIPE, signal.SIGXFSZ):  # Python ignores these, which exec hands on.
        signal.signal(number, signal.SIG_DFL)
    os.execv(program, [program, *sys.argv[1:]])


if __name__ == "__main__":
    main()
