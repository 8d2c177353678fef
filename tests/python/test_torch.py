"""PyTorch's tensors: on the CPU with the emulator, and on the GPU with that."""

import contextlib
import subprocess
import sys
import weakref

import numpy as np
import pytest
from support import ROOT, SLOW_COPY, axpy, kernel, refusal, run_python, wait_until

import cukiln

torch = pytest.importorskip("torch")


@pytest.fixture
def device(engine):
    return "cpu" if engine.device.emulated else "cuda"


@pytest.mark.parametrize(
    "dtype", ["float32", "float64", "int32", "int64", "uint8", "float16", "bfloat16"]
)
def test_tensors_pass_in_place(engine, device, dtype):
    dtype = getattr(torch, dtype)
    text = """#include <cuda_fp16.h>
    #include <cuda_bf16.h>
    template <class T> __global__ void k(const T* x, T* y) { y[threadIdx.x] += x[threadIdx.x]; }"""
    x, y = torch.arange(6, device=device).to(dtype), torch.ones(2, 3, dtype=dtype, device=device)
    kernel(engine, text, cukiln.instance("k", dtype))(x[3:], y[1], grid=1, block=3)
    assert y.tolist() == [[1, 1, 1], [4, 5, 6]]


def test_a_parameter_and_a_cpu_tensor_pass(engine, device):
    x, y = torch.nn.Parameter(torch.ones(3, device=device)), torch.zeros(3)
    axpy(engine)(2.0, x, y, 3, threads=3)
    assert y.tolist() == [2, 2, 2]


class OlderTensor(torch.Tensor):
    """As in the releases that have only DLPack's capsules."""

    __dlpack_c_exchange_api__ = None


@pytest.mark.parametrize(
    "wrap", [lambda x: x, lambda x: x.view(-1), lambda x: x.as_subclass(OlderTensor)]
)
def test_autograd_sees_which_tensors_a_kernel_may_write(engine, device, wrap):
    w = torch.ones(1, device=device, requires_grad=True)
    x, y = torch.full((1,), 3.0, device=device), torch.full((1,), 5.0, device=device)
    of_read, of_written = (w * x).sum(), (w * y).sum()
    axpy(engine)(2.0, wrap(x), wrap(y), 1, threads=1)
    assert y.tolist() == [11]
    of_read.backward()
    assert w.grad.tolist() == [3]
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        of_written.backward()


def test_autograd_sees_each_launch_of_a_graph(gpu):
    w, graph = torch.ones(1, device="cuda", requires_grad=True), gpu.graph()
    x, y = torch.full((1,), 3.0, device="cuda"), torch.full((1,), 5.0, device="cuda")
    graph.add(axpy(gpu), 2.0, x, y, 1, threads=1)
    graph.launch()
    of_read, of_written = (w * x).sum(), (w * y).sum()
    graph.launch()
    of_read.backward()
    assert w.grad.tolist() == [3]
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        of_written.backward()


def test_an_inference_tensor_may_be_written(engine, device):
    with torch.inference_mode():
        x, y = torch.ones(1, device=device), torch.ones(1, device=device)
        axpy(engine)(2.0, x, y, 1, threads=1)
    axpy(engine)(2.0, x, y, 1, threads=1)
    assert y.tolist() == [5]


def test_each_launch_counts_as_one_change(engine, device):
    k, x, y = axpy(engine), torch.ones(1, device=device), torch.ones(1, device=device)
    for count in range(1, 4):
        k(2.0, x, y, 1, threads=1)
        assert (x._version, y._version) == (0, count)


def view_of_freed_storage(x):
    view = x.repeat(2, 1)[2:]
    view.untyped_storage().resize_(0)
    return view


@pytest.mark.parametrize(
    ("make", "phrase"),
    [
        (lambda x: x.double(), "'float64'"),
        (lambda x: x.t(), "not contiguous"),
        (lambda x: x[:1].expand(2, 2), "not contiguous"),
        (lambda x: x.to_sparse(), "no plain array"),
        (lambda x: x.to("meta"), "argument 1"),
        (lambda x: x._neg_view(), "negated"),
        (view_of_freed_storage, "no memory"),
        (lambda x: (x + 1j).conj(), "conjugated"),
    ],
)
def test_what_a_kernel_would_misread_is_refused(engine, device, make, phrase):
    x = torch.ones(2, 2, device=device)
    for _ in range(2):
        with refusal("invalid-argument", phrase):
            axpy(engine)(1.0, make(x), x, 4, threads=4)


def test_a_tensor_that_changes_in_place_is_read_again(engine, device):
    k, x, y = axpy(engine), torch.ones(2, 2, device=device), torch.zeros(2, 2, device=device)
    k(1.0, x, y, 4, threads=4)
    x.set_(torch.full((2, 2), 5.0, device=device))
    k(1.0, x, y, 4, threads=4)
    assert y.tolist() == [[6, 6], [6, 6]]
    with refusal("invalid-argument", "not contiguous"):
        k(1.0, x.t_(), y, 4, threads=4)
    with refusal("invalid-argument", "'int32'"):
        k(1.0, y.view(torch.int32), y, 4, threads=4)
    with refusal("invalid-argument", "does not fit"):
        k(1.0, y, y, 2**40, threads=4)


def test_a_checked_launch_has_the_bounds_of_a_tensor_and_not_of_its_pool(engine, device):
    x, y = torch.ones(64, device=device), torch.zeros(64, device=device)
    k = axpy(engine, checked=True)
    k(1.0, x, y[8:12], 4, threads=4)
    engine.synchronize()
    with refusal("out-of-bounds", "(16 bytes)"):
        k(1.0, x, y[8:12], 5, threads=5)
        engine.synchronize()
    assert y[12] == 0


def test_the_launch_is_in_the_current_stream(gpu):
    slow, y = kernel(gpu, SLOW_COPY), torch.zeros(32, device="cuda")
    torch.cuda.synchronize()
    with torch.cuda.stream(torch.cuda.Stream()) as _:
        slow(torch.full((32,), 7.0, device="cuda"), y, threads=32)
        assert not torch.cuda.current_stream().query()
        assert torch.cuda.default_stream().query()
        assert y.tolist() == [7] * 32


def test_a_given_stream_waits_for_the_current_one(gpu):
    slow, add = kernel(gpu, SLOW_COPY), axpy(gpu)
    x, y = torch.zeros(32, device="cuda"), torch.zeros(32, device="cuda")
    other = torch.cuda.Stream()
    slow(torch.ones_like(x), x, threads=32)
    add(3.0, x, y, 32, threads=32, stream=other)
    other.synchronize()
    assert y.tolist() == [3] * 32


@pytest.mark.parametrize("way", ["current", "given", "own"])
def test_a_dropped_tensor_lives_until_its_kernel_has_run(gpu, way):
    slow, y = kernel(gpu, SLOW_COPY), torch.zeros(32, device="cuda")
    x, other = torch.full((32,), 7.0, device="cuda"), torch.cuda.Stream()
    torch.cuda.synchronize()
    if way == "current":
        with torch.cuda.stream(other):
            slow(x, y, threads=32)
    else:
        slow(x, y, threads=32, stream=other if way == "given" else gpu.stream(other))
    del x
    reused = [torch.full((32,), -1.0, device="cuda") for _ in range(64)]
    torch.cuda.synchronize()
    assert y.tolist() == [7] * 32 and reused


def test_a_tensor_that_is_given_other_memory_leaves_the_old_to_its_kernel(gpu):
    slow, y = kernel(gpu, SLOW_COPY), torch.zeros(32, device="cuda")
    x, other = torch.full((32,), 7.0, device="cuda"), torch.cuda.Stream()
    slow(x, y, threads=32, stream=other)
    x.data = torch.zeros_like(x)
    reused = [torch.full((32,), -1.0, device="cuda") for _ in range(64)]
    torch.cuda.synchronize()
    assert y.tolist() == [7] * 32 and reused


def test_temporaries_in_the_current_stream_are_reused_at_once(gpu):
    add, x = axpy(gpu), torch.ones(1 << 24, device="cuda")
    kernel(gpu, SLOW_COPY)(x, x, threads=32)
    torch.cuda.reset_peak_memory_stats()
    before = torch.cuda.memory_allocated()
    for _ in range(50):
        add(1.0, x, torch.empty_like(x), len(x), threads=len(x))
    assert torch.cuda.max_memory_allocated() - before <= x.nbytes


def test_a_buffer_keeps_its_order_beside_tensors_in_another_stream(gpu):
    slow, add = kernel(gpu, SLOW_COPY), axpy(gpu)
    ones, first, last = gpu.upload(np.ones(32, "f4")), gpu.zeros(32, "f4"), gpu.zeros(32, "f4")
    slow(ones, first, threads=32)
    with torch.cuda.stream(torch.cuda.Stream()):
        y = torch.zeros(32, device="cuda")
        add(2.0, first, y, 32, threads=32)
        slow(y, first, threads=32)
    add(1.0, first, last, 32, threads=32)
    assert list(last.download()) == [2] * 32


def test_a_capture_takes_launches_and_refuses_host_arrays(gpu):
    add, x, y = axpy(gpu), torch.ones(8, device="cuda"), torch.zeros(8, device="cuda")
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        add(1.0, x * 2, y, 8, threads=8)
        with refusal("invalid-argument", "being captured"):
            add(1.0, np.ones(8, "f4"), y, 8, threads=8)
    for _ in range(3):
        graph.replay()
    assert y.tolist() == [6] * 8


@pytest.mark.parametrize("is_warmed_up", [False, True])
@pytest.mark.parametrize("is_pooled", [False, True])
def test_a_captured_launch_keeps_its_tensor_as_long_as_the_graph(gpu, is_warmed_up, is_pooled):
    pool, side, add = torch.cuda.MemPool(), torch.cuda.Stream(), axpy(gpu)

    def full(value):
        with torch.cuda.use_mem_pool(pool) if is_pooled else contextlib.nullcontext():
            return torch.full((8,), value, device="cuda")

    x, y, graph = full(7.0), torch.zeros(8, device="cuda"), torch.cuda.CUDAGraph()
    if is_warmed_up:
        with torch.cuda.stream(side):
            add(0.0, x, y, 8, threads=8)
    with torch.cuda.graph(graph, stream=side):
        add(1.0, x, y, 8, threads=8)
    left = weakref.ref(x)
    del x
    torch.cuda.synchronize()
    reused = [full(-1.0) for _ in range(64)]
    graph.replay()
    assert y.tolist() == [7] * 8 and reused
    del graph
    wait_until(lambda: left() is None)


def test_temporaries_of_a_capture_are_reused_within_it(gpu):
    add, y = axpy(gpu), torch.zeros(1 << 22, device="cuda")
    graph, addresses = torch.cuda.CUDAGraph(), set()
    with torch.cuda.graph(graph):
        for _ in range(20):
            x = torch.ones_like(y)
            addresses.add(x.data_ptr())
            add(1.0, x, y, len(y), threads=len(y))
            del x
    graph.replay()
    assert (len(addresses), y.unique().tolist()) == (1, [20])


@pytest.mark.parametrize("setting", ["expandable_segments:True", "backend:cudaMallocAsync"])
def test_a_capture_keeps_its_tensors_with_the_other_allocators(gpu, tmp_path, monkeypatch, setting):
    monkeypatch.setenv("PYTORCH_CUDA_ALLOC_CONF", setting)
    code = """
        import cukiln, torch
        from support import axpy

        add, graph = axpy(cukiln.Engine(0)), torch.cuda.CUDAGraph()
        x, y = torch.full((2,), 7.0, device="cuda"), torch.zeros(2, device="cuda")
        with torch.cuda.graph(graph):
            add(1.0, x, y, 2, threads=2)
            add(1.0, x * 2, y, 2, threads=2)
            add(1.0, torch.ones_like(y), y, 2, threads=2)
        del x
        reused = [torch.full((2,), -1.0, device="cuda") for _ in range(64)]
        graph.replay()
        graph.replay()
        print(y.tolist())
    """
    done = run_python(tmp_path, code, timeout=120)
    assert done.stdout == "[44.0, 44.0]\n", done.stderr


def test_a_graph_keeps_its_tensors_and_uses_the_current_stream(gpu):
    y, graph = torch.zeros(32, device="cuda"), gpu.graph()
    graph.add(kernel(gpu, SLOW_COPY), torch.full((32,), 7.0, device="cuda"), y, threads=32)
    torch.cuda.synchronize()
    with torch.cuda.stream(side := torch.cuda.Stream()):
        graph.launch()
    del graph
    reused = [torch.full((32,), -1.0, device="cuda") for _ in range(64)]
    assert not side.query()
    side.synchronize()
    assert y.tolist() == [7] * 32 and reused


def test_buffers_and_tensors_convert(gpu):
    buffer = gpu.upload(torch.arange(6, device="cuda").bfloat16().reshape(2, 3))
    shared = torch.from_dlpack(buffer)
    assert (shared.data_ptr(), shared.dtype) == (buffer.address, torch.bfloat16)
    del buffer
    assert shared.tolist() == [[0, 1, 2], [3, 4, 5]]


def test_the_custom_operator_has_the_right_gradients_when_compiled():
    example = ROOT / "examples/python/torch_op.py"
    done = subprocess.run([sys.executable, example], capture_output=True, text=True)
    assert done.stdout == "the gradients are PyTorch's own\n", done.stderr
