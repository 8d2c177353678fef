import contextlib
import subprocess
import sys
import textwrap
import time
from pathlib import Path

import pytest

import cukiln

ROOT = Path(__file__).parents[2]

AXPY = """
template <class T>
__global__ void axpy(T a, const T* x, T* y, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) y[i] += a * x[i];
}"""

# Copies `from` after about a fifth of a second, on a GPU.
SLOW_COPY = """
__global__ void k(const float* from, float* to) {
  for (long long start = clock64(); clock64() - start < 300000000;) {}
  to[threadIdx.x] = *(volatile const float*)&from[threadIdx.x];
}"""

# It takes minutes to compile.
ENDLESS_COMPILE = """
constexpr long long spin(int depth) {
  long long sum = 0;
  for (int i = 0; i < 20000; ++i) sum += i ^ depth;
  return sum;
}
template <int depth, long long path> struct Tree {
  static constexpr long long value =
      Tree<depth - 1, 2 * path>::value + Tree<depth - 1, 2 * path + 1>::value;
};
template <long long path> struct Tree<0, path> { static constexpr long long value = spin(path); };
__global__ void k(long long* out) { *out = Tree<20, 1>::value; }
"""


def kernel(engine, text, name="k", **options):
    return engine.kernel(cukiln.Source("k.cu", text), name, **options)


def axpy(engine, element="float", **options):
    return engine.kernel(cukiln.Source("axpy.cu", AXPY), f"axpy<{element}>", **options)


@contextlib.contextmanager
def refusal(code, *phrases):
    with pytest.raises(cukiln.Error) as caught:
        yield caught
    assert caught.value.code == code, str(caught.value)
    for phrase in phrases:
        assert phrase in str(caught.value)
    assert caught.value.diagnostics[0].fix


def wait_until(is_done, seconds=30):
    end = time.monotonic() + seconds
    while not is_done():
        assert time.monotonic() < end
        time.sleep(0.01)


def run_python(folder, code, name="program.py", timeout=60):
    """Runs a program, which may import this module."""
    path = folder / name
    path.write_text(
        f"import sys; sys.path.append({str(Path(__file__).parent)!r})\n" + textwrap.dedent(code)
    )
    return subprocess.run([sys.executable, path], capture_output=True, text=True, timeout=timeout)
