"""For bench_cache: prints the milliseconds from each file's text to a loaded RawKernel."""
import sys
import time
from pathlib import Path

import cupy


def main(paths: list[str]) -> None:
    cupy.cuda.runtime.deviceSynchronize()  # This makes the context.
    kernels: list[cupy.RawKernel] = []
    for path in paths:
        text = Path(path).read_text()
        start = time.perf_counter()
        kernels.append(cupy.RawKernel(text, "k"))
        kernels[-1].compile()
        print((time.perf_counter() - start) * 1e3)


if __name__ == "__main__":
    main(sys.argv[1:])
