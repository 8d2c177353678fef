"""Arrays on the host, which are copied in and out."""

import array
import ctypes

import numpy as np
import pytest
from support import axpy, kernel, refusal

import cukiln


class Exporter:
    """Has nothing but DLPack, in the form from before its version 1."""

    def __init__(self, values):
        self.values = values

    def __dlpack__(self, stream=None):
        return self.values.__dlpack__()

    def __dlpack_device__(self):
        return self.values.__dlpack_device__()


class VersionedExporter(Exporter):
    def __dlpack__(self, **options):
        return self.values.__dlpack__(**options)


def test_numpy_arrays_are_read_and_written(engine):
    x, y = np.float32([1, 2, 3]), np.float32([10, 20, 30])
    axpy(engine)(2.0, x, y, len(x), threads=len(x))
    assert (list(x), list(y)) == ([1, 2, 3], [12, 24, 36])


@pytest.mark.parametrize("wrap", [memoryview, Exporter, VersionedExporter, np.ctypeslib.as_ctypes])
def test_other_protocols_pass(engine, wrap):
    y = np.float32([[10, 20], [30, 40]])
    axpy(engine)(2.0, array.array("f", [1, 2, 3, 4]), wrap(y), 4, threads=4)
    assert y.tolist() == [[12, 24], [36, 48]]


def test_a_part_is_written_and_no_more(engine):
    y = np.zeros((3, 2), "f4")
    axpy(engine)(1.0, np.ones(2, "f4"), y[1], 2, threads=2)
    assert y.tolist() == [[0, 0], [1, 1], [0, 0]]


def test_empty_and_zero_dimensional_arrays_pass(engine):
    axpy(engine)(1.0, np.ones((0, 3), "f4"), np.ones(5, "f4")[5:], 0, threads=1)
    y = np.zeros((), "f4")
    axpy(engine)(1.0, np.ones((1, 1), "f4").T, y, 1, threads=1)
    assert y == 1


def test_arrays_that_overlap_on_the_host_overlap_in_the_kernel(engine):
    text = "__global__ void k(unsigned char* a, int* b, int* c) { a[3] = 5; *b += 1; *c += *b; }"
    words = np.int32([0, 0, 7])
    kernel(engine, text)(words.view("u1")[1:6], words[1:], words[2:], grid=1, block=1)
    assert list(words) == [0, 6, 13]
    kernel(engine, text)(np.zeros(4, "u1"), words, words, grid=1, block=1)
    assert words[0] == 2


def read_only(values):
    values.flags.writeable = False
    return values


@pytest.mark.parametrize(
    ("y", "phrase"),
    [
        (np.zeros(4), "'float64'"),
        (np.zeros(4, "i4"), "'int32'"),
        (np.zeros(8, "f4")[::2], "not contiguous"),
        (np.zeros(4, "f4")[::-1], "not contiguous"),
        (np.zeros((2, 2), "f4").T, "not contiguous"),
        (np.zeros((2, 4), "f4")[:, :2], "not contiguous"),
        (np.broadcast_to(np.float32(0), 4), "not contiguous"),
        (Exporter(np.zeros(8, "f4")[::2]), "not contiguous"),
        (np.zeros(4, ">f4"), "byte order"),
        (np.zeros(4, [("a", ">f4")]), "byte order"),
        ((ctypes.c_float.__ctype_be__ * 4)(), "byte order"),
        (read_only(np.zeros(4, "f4")), "declare the parameter const"),
        (VersionedExporter(read_only(np.zeros(4, "f4"))), "declare the parameter const"),
        (memoryview(bytes(16)).cast("f"), "declare the parameter const"),
        (np.ma.zeros(4, "f4"), "mask"),
        (np.zeros(4, object), "which CUDA lacks"),
        (np.zeros(4, "M8[s]"), "which CUDA lacks"),
        (object(), "which a kernel cannot take"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_a_kernel_would_misread_is_refused(engine, y, phrase):
    with refusal("invalid-argument", "argument 2 of 'axpy<float>'", phrase):
        axpy(engine)(1.0, np.ones(4, "f4"), y, 4, threads=4)


def test_a_read_only_array_passes_for_a_pointer_to_const(engine):
    y = np.zeros(2, "f4")
    axpy(engine)(1.0, read_only(np.float32([1, 2])), y, 2, threads=2)
    assert list(y) == [1, 2]


def test_a_read_only_array_passes_for_rows_only_if_they_are_const(engine):
    text = "__global__ void k(const float (*from)[2], float (*to)[2]) { to[0][0] = from[0][1]; }"
    fixed, free = read_only(np.float32([[1, 2]])), np.zeros((1, 2), "f4")
    kernel(engine, text)(fixed, free, grid=1, block=1)
    assert free[0, 0] == 2
    with refusal("invalid-argument", "argument 1", "declare the parameter const"):
        kernel(engine, text)(free, fixed, grid=1, block=1)


def test_a_read_only_array_passes_for_ptx_only_on_the_callers_word(engine):
    text = 'extern "C" __global__ void k(const float* from, float* to) { *to = *from; }'
    ptx = cukiln.Compiler().compile(cukiln.Source("k.cu", text), "compute_80").ptx[0]
    k = engine.kernel(cukiln.Source("k.ptx", ptx), "k")
    fixed, free = read_only(np.float32([3])), np.zeros(1, "f4")
    with refusal("invalid-argument", "argument 1", "no types"):
        k(free, fixed, grid=1, block=1)
    k(cukiln.Untyped(fixed), free, grid=1, block=1)
    assert free[0] == 3


def test_formats_of_the_same_size_are_kept_apart(engine):
    ml_dtypes = pytest.importorskip("ml_dtypes")
    text = """#include <cuda_bf16.h>
    #include <cuda_fp8.h>
    __global__ void k(__nv_bfloat16* x, const __nv_fp8_e5m2* y) { *x = float(*x) * float(*y); }"""
    x, y = np.array([1.5], ml_dtypes.bfloat16), np.array([4], ml_dtypes.float8_e5m2)
    kernel(engine, text)(x, y, grid=1, block=1)
    assert x[0] == 6
    with refusal("invalid-argument", "'float16'"):
        kernel(engine, text)(x.astype("f2"), y, grid=1, block=1)
    with refusal("invalid-argument", "'float8_e4m3fn'"):
        kernel(engine, text)(x, y.astype(ml_dtypes.float8_e4m3fn), grid=1, block=1)
    with refusal("invalid-argument", "which CUDA lacks"):
        kernel(engine, text)(x, y.astype(ml_dtypes.float8_e5m2fnuz), grid=1, block=1)


def test_rows_pass_for_vectors(engine):
    k = kernel(engine, "__global__ void k(float4* v) { v[1].w = v[0].y; }")
    rows = np.arange(8, dtype="f4").reshape(2, 4)
    k(rows, grid=1, block=1)
    assert rows[1, 3] == 1
    for wrong in (rows.ravel(), rows.astype("i4"), rows.reshape(4, 2)):
        with refusal("invalid-argument", "cukiln.Untyped(array)"):
            k(wrong, grid=1, block=1)
    flat = np.arange(8, dtype="f4")
    k(cukiln.Untyped(flat), grid=1, block=1)
    assert flat[7] == 1


def test_an_address_that_the_type_cannot_have_is_refused(engine):
    k = kernel(engine, "__global__ void k(float4* v) { *v = {}; }")
    with refusal("invalid-argument", "multiple of 16 bytes"):
        k(cukiln.Untyped(engine.zeros(8, "f4")[1:]), grid=1, block=1)


def test_a_checked_launch_keeps_to_a_view_and_a_fault_changes_nothing(engine):
    y = np.zeros(64, "f4")
    with refusal("out-of-bounds", "(16 bytes)"):
        axpy(engine, checked=True)(1.0, np.ones(64, "f4"), y[:4], 5, threads=5)
    assert not y.any()


def test_jax_arrays_are_read_but_never_written(engine):
    jax = pytest.importorskip("jax")
    x, y = jax.device_put(np.float32([1, 2]), jax.devices("cpu")[0]), np.zeros(2, "f4")
    axpy(engine)(3.0, x, y, 2, threads=2)
    assert list(y) == [3, 6]
    with refusal("invalid-argument", "declare the parameter const"):
        axpy(engine)(1.0, y, x, 2, threads=2)
    with refusal("invalid-argument", "argument 1"):
        jax.jit(lambda traced: axpy(engine)(1.0, traced, y, 2, threads=2))(x)


def test_the_emulator_refuses_what_is_on_a_gpu():
    class OnGpu:
        def __init__(self):
            self.__cuda_array_interface__ = {"shape": (4,), "typestr": "<f4", "data": (4096, False)}

    with refusal("wrong-device", "is on a GPU, but the engine is the emulator"):
        axpy(cukiln.Engine("emulator"))(1.0, OnGpu(), np.ones(4, "f4"), 4, threads=4)
