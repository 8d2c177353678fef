"""The host's time for a small launch from Python, against cuLaunchKernel from C++ and the peers.

usage: python bench/python/launch.py build/lib/libbench_raw_launch.so
"""

import ctypes
import random
import statistics
import sys
import timeit
from typing import Any

import cupy
import numpy as np
import torch
import triton
import triton.language as tl
from cuda import core

import cukiln

TEXT = """
extern "C" __global__ void saxpy(float a, const float* x, float* y, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) y[i] += a * x[i];
}"""
N = 128
LAUNCHES = 256  # Fewer than the driver's queue holds, so no launch waits for the GPU.
ROUNDS = 101
RAW = "cuLaunchKernel from C++"
STATEMENTS = {
    "cukiln, PyTorch tensors": "saxpy(2.0, x, y, N, threads=N)",
    "cukiln, one of them a new view": "saxpy(2.0, x.detach(), y, N, threads=N)",
    "cukiln, tensors in another stream": "saxpy(2.0, x, y, N, threads=N, stream=stream)",
    "cukiln, its own buffers": "saxpy(2.0, own_x, own_y, N, threads=N)",
    "cukiln, CuPy's arrays": "saxpy(2.0, cupy_x, cupy_y, N, threads=N)",
    "cukiln, NumPy's arrays, with copies": "saxpy(2.0, host_x, host_y, N, threads=N)",
    "cuda.core, raw pointers": "launch(core_stream, config, in_core, a, x_address, y_address, n)",
    "CuPy, its own arrays": "in_cupy((1,), (N,), (a, cupy_x, cupy_y, n))",
    "CuPy, PyTorch tensors": "in_cupy((1,), (N,), (a, as_cupy(x), as_cupy(y), n))",
    "Triton, PyTorch tensors": "in_triton(2.0, x, y, N)",
}


def triton_saxpy(a, x, y, n):  # type: ignore[no-untyped-def]  # Triton reads annotations.
    i = tl.arange(0, 128)
    tl.store(y + i, tl.load(y + i, i < n) + a * tl.load(x + i, i < n), i < n)


def names_of_statements(engine: cukiln.Engine) -> dict[str, Any]:
    x, y = torch.ones(N, device="cuda"), torch.ones(N, device="cuda")
    device = core.Device()
    device.set_current()
    program = core.Program(TEXT, "c++", core.ProgramOptions(arch=f"sm_{device.arch}"))
    return {
        "N": N,
        "a": np.float32(2),
        "n": np.int32(N),
        "x": x,
        "y": y,
        "x_address": x.data_ptr(),
        "y_address": y.data_ptr(),
        "own_x": engine.zeros(N, np.float32),
        "own_y": engine.zeros(N, np.float32),
        "cupy_x": cupy.ones(N, np.float32),
        "cupy_y": cupy.ones(N, np.float32),
        "host_x": np.ones(N, np.float32),
        "host_y": np.ones(N, np.float32),
        "saxpy": engine.kernel(cukiln.Source("saxpy.cu", TEXT), "saxpy"),
        "stream": engine.stream(),
        "launch": core.launch,
        "core_stream": device.default_stream,
        "config": core.LaunchConfig(grid=1, block=N),
        "in_core": program.compile("cubin").get_kernel("saxpy"),
        "in_cupy": cupy.RawKernel(TEXT, "saxpy"),
        "as_cupy": cupy.from_dlpack,
        "in_triton": triton.jit(triton_saxpy)[(1,)],
    }


def main(baseline: str) -> None:
    engine = cukiln.Engine()
    names = names_of_statements(engine)
    timers = {name: timeit.Timer(code, globals=names) for name, code in STATEMENTS.items()}
    raw = ctypes.CDLL(baseline).time_raw_launches
    raw.restype = ctypes.c_double
    handles = [names["saxpy"].handle, names["x_address"], names["y_address"]]

    times: dict[str, list[float]] = {name: [] for name in (RAW, *timers)}
    for _ in range(ROUNDS):
        for name in random.sample(list(times), len(times)):
            engine.synchronize()
            times[name].append(
                raw(*map(ctypes.c_void_p, handles), N, LAUNCHES)
                if name == RAW
                else 1e6 * timers[name].timeit(LAUNCHES) / LAUNCHES
            )

    base = statistics.median(times[RAW])
    if base < 0:
        sys.exit("the raw launch failed")
    print(f"{'':38}{'us':>8}{'more':>8}{'times':>8}")
    for name, all_times in times.items():
        median = statistics.median(all_times)
        print(f"{name:38}{median:8.2f}{median - base:8.2f}{median / base:8.2f}")


if __name__ == "__main__":
    main(*sys.argv[1:])
