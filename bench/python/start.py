"""From a new interpreter with a warm cache to the first result, against CuPy's RawKernel.

Each process makes its CUDA context first, which is not timed.
"""

import statistics
import subprocess
import sys

ROUNDS = 11
BEFORE = """
import ctypes, time
driver, context = ctypes.CDLL("libcuda.so.1"), ctypes.c_void_p()
assert driver.cuInit(0) == driver.cuDevicePrimaryCtxRetain(ctypes.byref(context), 0) == 0
TEXT = 'extern "C" __global__ void twice(float* x) { x[threadIdx.x] *= 2; }'
start = time.perf_counter()
"""
AFTER = "\nprint(1e3 * (time.perf_counter() - start))"
PROGRAMS = {
    "import cukiln": "import cukiln",
    "import numpy": "import numpy",
    "cukiln, to the first result": """
import cukiln, numpy as np
x = np.ones(32, np.float32)
cukiln.Engine().kernel(cukiln.Source("twice.cu", TEXT), "twice")(x, threads=32)
assert x[0] == 2""",
    "cukiln, without NumPy": """
import array, cukiln
x = array.array("f", [1] * 32)
cukiln.Engine().kernel(cukiln.Source("twice.cu", TEXT), "twice")(x, threads=32)
assert x[0] == 2""",
    "CuPy, to the first result": """
import cupy, numpy as np
x = cupy.asarray(np.ones(32, np.float32))
cupy.RawKernel(TEXT, "twice")((1,), (32,), (x,))
assert x.get()[0] == 2""",
}


def milliseconds(program: str) -> float:
    return float(subprocess.check_output([sys.executable, "-c", BEFORE + program + AFTER]))


def main() -> None:
    rounds = [
        {name: milliseconds(code) for name, code in PROGRAMS.items()} for _ in range(ROUNDS + 1)
    ]
    medians = [statistics.median(one[name] for one in rounds[1:]) for name in PROGRAMS]
    for name, median in zip(PROGRAMS, medians, strict=True):
        print(f"{name:30}{median:8.1f} ms, {medians[-1] / median:6.2f} times as soon as CuPy")


if __name__ == "__main__":
    main()
