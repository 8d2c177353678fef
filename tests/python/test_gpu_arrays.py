"""The arrays of CuPy, JAX and Numba, on a GPU."""

import time
import weakref

import numpy as np
import pytest
from support import SLOW_COPY, axpy, kernel, refusal

import cukiln


@pytest.fixture
def cupy(gpu):
    return pytest.importorskip("cupy")


def test_cupy_arrays_pass_in_their_current_stream(gpu, cupy):
    slow = kernel(gpu, SLOW_COPY)
    with cupy.cuda.Stream(non_blocking=True) as stream:
        y = cupy.zeros(32, "f4")
        slow(cupy.full(32, 7, "f4"), y, threads=32)
        assert not stream.done and cupy.cuda.Stream.null.done
        assert y.get().tolist() == [7] * 32


def test_cupy_arrays_are_checked(gpu, cupy):
    x = cupy.ones((4, 4), "f4")
    for wrong, phrase in (
        (x.T, "not contiguous"),
        (x[:, 0], "not contiguous"),
        (x.astype("i4"), "int32"),
    ):
        with refusal("invalid-argument", phrase):
            axpy(gpu)(1.0, x, wrong, 4, threads=4)
    with refusal("out-of-bounds", "(16 bytes)"):
        axpy(gpu, checked=True)(1.0, x[2:], x[0], 5, threads=5)
        gpu.synchronize()


@pytest.mark.parametrize("checked", [False, True])
def test_any_object_with_the_cuda_interface_passes_in_its_stream(gpu, cupy, checked):
    class Wrapper:
        def __init__(self, array):
            self.array, self.__cuda_array_interface__ = array, array.__cuda_array_interface__

    add = axpy(gpu, checked=checked)
    stream = cupy.cuda.Stream(non_blocking=True)  # It must live as long as the interface.
    with stream:
        x = cupy.zeros(32, "f4")
        kernel(gpu, SLOW_COPY)(cupy.ones(32, "f4"), x, threads=32)
        wrapped = Wrapper(x)
    add(2.0, wrapped, wrapped, 32, threads=32)
    add(2.0, x[:0], cupy.empty(0, "f4"), 0, threads=1)
    gpu.synchronize()
    assert x.get().tolist() == [3] * 32


def test_an_interface_to_memory_that_no_gpu_has_is_refused(gpu):
    host = np.zeros(4, "f4")

    class Pretender:
        __cuda_array_interface__ = host.__array_interface__

    with refusal("invalid-argument", "not in the memory of any GPU"):
        axpy(gpu)(1.0, host, Pretender(), 4, threads=4)


def test_a_dropped_array_lives_until_its_kernel_has_run_and_no_longer(gpu, cupy):
    slow, y, x = kernel(gpu, SLOW_COPY), cupy.zeros(32, "f4"), cupy.full(32, 7, "f4")
    other, alive = cupy.cuda.Stream(non_blocking=True), weakref.ref(x)
    slow(x, y, threads=32, stream=other)
    del x
    reused = [cupy.full(32, -1, "f4") for _ in range(64)]
    other.synchronize()
    assert y.get().tolist() == [7] * 32 and reused
    deadline = time.monotonic() + 10
    while alive() is not None and time.monotonic() < deadline:  # With no call of cukiln's.
        time.sleep(0.01)
    assert alive() is None


def test_letting_go_of_arrays_hides_no_fault(gpu, cupy):
    axpy(gpu, checked=True)(1.0, cupy.ones(4, "f4"), cupy.ones(4, "f4"), 5, threads=5)
    time.sleep(0.1)
    with refusal("out-of-bounds"):
        gpu.synchronize()


def test_temporaries_do_not_pile_up(gpu, cupy):
    add, pool = axpy(gpu), cupy.get_default_memory_pool()
    count = gpu.device.memory_bytes // 400
    x, most = cupy.ones(count, "f4"), 0
    kernel(gpu, SLOW_COPY)(x, x, threads=32)
    for _ in range(60):
        add(1.0, x, cupy.empty_like(x), count, threads=count)
        most = max(most, pool.used_bytes())
    del x
    gpu.synchronize()
    pool.free_all_blocks()
    assert most < gpu.device.memory_bytes / 8


def test_a_captured_graph_keeps_its_arrays(gpu, cupy):
    add, x, y = axpy(gpu), cupy.ones(8, "f4"), cupy.zeros(8, "f4")
    alive = weakref.ref(x)
    add(0.0, cupy.ones(8, "f4"), y, 8, threads=8)  # The thread that polls must not end the capture.
    with cupy.cuda.Stream(non_blocking=True) as stream:
        stream.begin_capture(mode=0)
        add(2.0, x, y, 8, threads=8)
        time.sleep(0.05)
        graph = stream.end_capture()
    del x
    gpu.synchronize()
    assert alive() is not None
    graph.launch()
    assert y.get().tolist() == [2] * 8


def test_two_frameworks_wait_for_each_other(gpu, cupy):
    torch = pytest.importorskip("torch")
    slow = kernel(gpu, SLOW_COPY)
    with cupy.cuda.Stream(non_blocking=True), torch.cuda.stream(torch.cuda.Stream()):
        x, y = torch.zeros(32, device="cuda"), cupy.zeros(32, "f4")
        slow(cupy.ones(32, "f4"), y, threads=32)
        axpy(gpu)(1.0, torch.ones_like(x), y, 32, threads=32)
        slow(y, x, threads=32)
        assert x.tolist() == [2] * 32


def test_cupy_shares_a_buffer(gpu, cupy):
    buffer = gpu.upload(np.float32([[1, 2], [3, 4]]))
    cupy.asarray(buffer)[1] *= 10
    assert buffer.download().tolist() == [[1, 2], [30, 40]]


def test_jax_arrays_are_read_once_they_are_ready_and_never_written(gpu):
    jnp = pytest.importorskip("jax.numpy")
    big = jnp.ones((4096, 4096), "float32")
    x, y = (big @ big @ big)[0, :4], gpu.zeros(4, "f4")
    if x.device.platform != "gpu":
        pytest.skip("JAX has no GPU")
    axpy(gpu)(1.0, x, y, 4, threads=4, stream=gpu.stream())
    assert jnp.from_dlpack(y).tolist() == [4096**2] * 4
    with refusal("invalid-argument", "declare the parameter const"):
        axpy(gpu)(1.0, y, x, 4, threads=4)


def test_numba_arrays_pass_with_their_streams_and_records(gpu):
    cuda = pytest.importorskip("numba.cuda")
    stream = cuda.stream()
    x, y = cuda.to_device(np.full(32, 7, "f4")), cuda.to_device(np.zeros(32, "f4"), stream)
    kernel(gpu, SLOW_COPY)(x, y, threads=32)
    assert list(y.copy_to_host()) == [7] * 32
    axpy(gpu)(1.0, x, y, 32, threads=32, stream=stream)
    assert list(y.copy_to_host()) == [14] * 32

    text = "struct P { char tag; double mass; }; __global__ void k(P* p) { p[1].mass = 3; }"
    records = cuda.to_device(np.zeros(2, np.dtype([("tag", "i1"), ("mass", "f8")], align=True)))
    kernel(gpu, text)(records, grid=1, block=1)
    assert records.copy_to_host()["mass"].tolist() == [0, 3]


def test_tuning_restores_and_compares_cupy_arrays(gpu, cupy, tmp_path):
    source = cukiln.Source("k.cu", "__global__ void k(float* x) { x[threadIdx.x] += STEP; }")
    x = cupy.zeros(32, "f4")
    tuning = cukiln.tune(
        gpu,
        source,
        "k",
        candidates=[{"STEP": 1}, {"STEP": 2}],
        launch=lambda _: {"threads": 32},
        arguments=[x],
        reference=lambda: x.fill(2),
        file=tmp_path / "tuning.json",
    )
    assert tuning.best == {"STEP": 2} and not x.any()
