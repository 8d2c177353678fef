"""A kernel as a PyTorch operator with a backward pass, for `torch.compile` and CUDA graphs."""

from typing import Any

import torch

import cukiln

TEXT = """
__global__ void forward(const float* x, float* y, long long n) {
  long long i = 1ll * blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) y[i] = x[i] / (1 + expf(-x[i]));
}

__global__ void backward(const float* x, const float* dy, float* dx, long long n) {
  long long i = 1ll * blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  float s = 1 / (1 + expf(-x[i]));
  dx[i] = dy[i] * s * (1 + x[i] * (1 - s));
}"""

engine = cukiln.Engine("auto")
module = engine.module(cukiln.Source("silu.cu", TEXT))
forward, backward = module.kernel("forward"), module.kernel("backward")


@torch.library.custom_op("example::silu", mutates_args=())
def silu(x: torch.Tensor) -> torch.Tensor:
    y = x.new_empty(x.shape)
    forward(x.contiguous(), y, x.numel(), threads=x.numel())
    return y


# The backward pass is an operator too, so that the compiler does not look into it.
@torch.library.custom_op("example::silu_backward", mutates_args=())
def silu_backward(x: torch.Tensor, dy: torch.Tensor) -> torch.Tensor:
    dx = x.new_empty(x.shape)
    backward(x.contiguous(), dy.contiguous(), dx, x.numel(), threads=x.numel())
    return dx


def like_first(x: torch.Tensor, *others: torch.Tensor) -> torch.Tensor:
    return x.new_empty(x.shape)


def save_input(ctx: Any, inputs: tuple[torch.Tensor], output: torch.Tensor) -> None:
    ctx.save_for_backward(*inputs)


silu.register_fake(like_first)
silu_backward.register_fake(like_first)
silu.register_autograd(
    lambda ctx, dy: silu_backward(*ctx.saved_tensors, dy), setup_context=save_input
)


def main() -> None:
    device = "cpu" if engine.device.emulated else "cuda"
    # This mode records CUDA graphs at the second call, and replays them from the third on.
    compiled = torch.compile(lambda x: silu(2 * x).sum(), fullgraph=True, mode="reduce-overhead")
    for _ in range(4):
        x = torch.randn(64, 32, device=device, requires_grad=True)
        (ours,) = torch.autograd.grad(compiled(x), x)
        (theirs,) = torch.autograd.grad(torch.nn.functional.silu(2 * x).sum(), x)
        torch.testing.assert_close(ours, theirs)
    print("the gradients are PyTorch's own")


if __name__ == "__main__":
    main()
