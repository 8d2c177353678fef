"""The host's time for a small launch from Python, against cuLaunchKernel from C++ and the peers.

usage: python bench/python/launch.py build/lib/libbench_raw_launch.so
"""

import ctypes
import random
import statistics
import sys
import time
from collections.abc import Callable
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


def triton_saxpy(a, x, y, n):  # type: ignore[no-untyped-def]  # Triton reads annotations.
    i = tl.arange(0, 128)
    tl.store(y + i, tl.load(y + i, i < n) + a * tl.load(x + i, i < n), i < n)


def timer(launch: Callable[[], object]) -> Callable[[], float]:
    """The time includes that of calling `launch`, which is some 20 ns."""

    def run() -> float:
        start = time.perf_counter()
        for _ in range(LAUNCHES):
            launch()
        return 1e6 * (time.perf_counter() - start) / LAUNCHES

    return run


def peers(x: Any, y: Any, cupy_x: Any, cupy_y: Any) -> dict[str, Callable[[], object]]:
    a, n = np.float32(2), np.int32(N)
    raw_kernel = cupy.RawKernel(TEXT, "saxpy")
    device = core.Device()
    device.set_current()
    options = core.ProgramOptions(arch=f"sm_{device.arch}")
    kernel = core.Program(TEXT, "c++", options).compile("cubin").get_kernel("saxpy")
    config, stream = core.LaunchConfig(grid=1, block=N), device.default_stream
    x_address, y_address = x.data_ptr(), y.data_ptr()
    in_triton = triton.jit(triton_saxpy)[(1,)]
    as_cupy = cupy.from_dlpack
    return {
        "cuda.core, raw pointers": lambda: core.launch(
            stream, config, kernel, a, x_address, y_address, n
        ),
        "CuPy, its own arrays": lambda: raw_kernel((1,), (N,), (a, cupy_x, cupy_y, n)),
        "CuPy, PyTorch tensors": lambda: raw_kernel((1,), (N,), (a, as_cupy(x), as_cupy(y), n)),
        "Triton, PyTorch tensors": lambda: in_triton(2.0, x, y, N),
    }


def main(baseline: str) -> None:
    x, y = torch.ones(N, device="cuda"), torch.ones(N, device="cuda")
    cupy_x, cupy_y = cupy.ones(N, np.float32), cupy.ones(N, np.float32)
    engine = cukiln.Engine()
    saxpy = engine.kernel(cukiln.Source("saxpy.cu", TEXT), "saxpy")
    own_x, own_y = engine.zeros(N, np.float32), engine.zeros(N, np.float32)
    host_x, host_y = np.ones(N, np.float32), np.ones(N, np.float32)
    stream = engine.stream()
    launches = {
        "cukiln, PyTorch tensors": lambda: saxpy(2.0, x, y, N, threads=N),
        "cukiln, PyTorch tensors, one a new view": lambda: saxpy(2.0, x.detach(), y, N, threads=N),
        "cukiln, PyTorch tensors, in another stream": lambda: saxpy(
            2.0, x, y, N, threads=N, stream=stream
        ),
        "cukiln, its own buffers": lambda: saxpy(2.0, own_x, own_y, N, threads=N),
        "cukiln, CuPy's arrays": lambda: saxpy(2.0, cupy_x, cupy_y, N, threads=N),
        "cukiln, NumPy's arrays, with copies": lambda: saxpy(2.0, host_x, host_y, N, threads=N),
    } | peers(x, y, cupy_x, cupy_y)

    raw = ctypes.CDLL(baseline).time_raw_launches
    raw.restype = ctypes.c_double
    handles = [ctypes.c_void_p(one) for one in (saxpy.handle, x.data_ptr(), y.data_ptr())]
    timers: dict[str, Callable[[], float]] = {RAW: lambda: float(raw(*handles, N, LAUNCHES))}
    timers |= {name: timer(launch) for name, launch in launches.items()}
    times: dict[str, list[float]] = {name: [] for name in timers}
    for _ in range(ROUNDS):
        for name in random.sample(list(timers), len(timers)):
            engine.synchronize()
            times[name].append(timers[name]())

    base = statistics.median(times[RAW])
    if base < 0:
        sys.exit("the raw launch failed")
    print(f"{'':45}{'us':>8}{'more':>8}{'times':>8}")
    for name, all_times in times.items():
        median = statistics.median(all_times)
        print(f"{name:45}{median:8.2f}{median - base:8.2f}{median / base:8.2f}")


if __name__ == "__main__":
    main(*sys.argv[1:])
