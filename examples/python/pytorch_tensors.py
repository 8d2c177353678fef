"""Runs a kernel on PyTorch's tensors, in PyTorch's stream.

usage: python3 pytorch_tensors.py PATH/libcukiln.so
"""

import sys

import torch

from cukiln_ctypes import Argument, Engine, Error

TEXT = """
__global__ void axpy(float a, const float* x, float* y, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) y[i] += a * x[i];
}"""


def pointer_to(engine: Engine, tensor: torch.Tensor) -> Argument:
    if not tensor.is_cuda or not tensor.is_contiguous():
        raise ValueError("a kernel takes a contiguous tensor on the GPU")
    return engine.pointer(tensor.data_ptr(), str(tensor.dtype).removeprefix("torch."))


def main() -> None:
    count = 1 << 20
    with torch.cuda.stream(torch.cuda.Stream()):
        x = torch.arange(count, dtype=torch.float32, device="cuda")
        y = torch.ones_like(x)
        engine = Engine(*sys.argv[1:])  # It adopts PyTorch's context.
        axpy = engine.kernel("axpy.cu", TEXT, "axpy")
        stream = torch.cuda.current_stream().cuda_stream

        arguments = [2.0, pointer_to(engine, x), pointer_to(engine, y), count]
        engine.launch(axpy, count, arguments, stream)
        print("equal to PyTorch's result:", torch.equal(y, 2 * x + 1))

        doubles = y.double()
        try:
            engine.launch(axpy, count, [2.0, arguments[1], pointer_to(engine, doubles), count])
        except Error as error:
            print(error, end="")


if __name__ == "__main__":
    main()
