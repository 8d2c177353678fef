"""Buffers, variables, streams, graphs and textures."""

import ctypes

import numpy as np
import pytest
from support import axpy, kernel, refusal

import cukiln


def test_a_buffer_keeps_its_shape_and_dtype(engine):
    rows = np.arange(6, dtype="i2").reshape(3, 2)
    buffer = engine.upload(rows)
    assert (buffer.shape, buffer.nbytes, len(buffer)) == ((3, 2), 12, 3)
    part = buffer[1:]
    part[:1].zero()
    assert buffer.download().tolist() == [[0, 1], [0, 0], [4, 5]]
    assert np.asarray(buffer, float).sum() == 10
    del buffer
    part.copy_from(rows[:2])
    other = engine.allocate((2, 2), np.int16)
    other.copy_from(part)
    assert other.download().tolist() == [[0, 1], [2, 3]] and other.download().dtype == "i2"


def test_records_and_bytes_go_both_ways(engine):
    records = np.array([(1, 2.5)], [("a", "i4"), ("b", "f4")])
    assert engine.upload(records).download() == records
    assert engine.upload(b"abc").download().tobytes() == b"abc"


def test_a_copy_needs_the_same_dtype_and_size(engine):
    buffer = engine.zeros(4, "f4")
    for wrong in (np.zeros(4, "i4"), np.zeros(3, "f4"), np.zeros(2, "f8"), engine.zeros(4, "u4")):
        with refusal("invalid-argument", "cannot copy"):
            buffer.copy_from(wrong)
    for shape, dtype in (
        (-1, "f4"),
        ((2**40, 2**40), "f4"),
        (1, "nonsense"),
        (1, ">f4"),
        (1, object),
    ):
        with refusal("invalid-argument"):
            engine.allocate(shape, dtype)
    with refusal("invalid-argument", "step"):
        buffer[::2]


def test_an_address_becomes_a_buffer_through_a_view(engine):
    whole = engine.upload(np.float32([1, 2, 3]))
    view = engine.view(whole.address + 4, 2, "f4")
    axpy(engine)(1.0, view, view, 2, threads=2)
    assert list(whole.download()) == [1, 4, 6]


def test_managed_memory_is_the_hosts_too(engine):
    buffer = engine.allocate_managed(2, "f4")
    values = (ctypes.c_float * 2).from_address(buffer.address)
    values[:] = [1, 2]
    axpy(engine)(2.0, buffer, buffer, 2, threads=2)
    engine.synchronize()
    assert values[:] == [3, 6]


def test_a_buffer_of_another_device_is_refused_but_can_be_copied(engine):
    foreign, own = cukiln.Engine("emulator:sm_80").upload(np.float32([5])), engine.zeros(1, "f4")
    with refusal("wrong-device"):
        axpy(engine)(1.0, foreign, own, 1, threads=1)
    own.copy_from(foreign)
    assert own.download()[0] == 5


def test_variables_are_read_and_written_by_their_types(engine):
    text = """struct Pair { int n; float x; };
    __device__ Pair pair = {1, 2};
    __constant__ short table[3];
    __device__ double total;
    __global__ void k() { total += pair.n * pair.x + table[2]; }"""
    module = engine.module(cukiln.Source("k.cu", text))
    pair = module.variable("pair", [("n", "i4"), ("x", "f4")])
    table, total = module.variable("table", np.int16), module.variable("total", float)
    assert pair.get().tolist() == (1, 2)
    pair.set({"n": 3, "x": 0.5})
    table.set([1, 2, 30])
    total.set(100)
    module.kernel("k")(grid=1, block=1)
    assert total.get() == 131.5
    table.set(np.int16([4, 5, 6]))
    assert list(table.get()) == [4, 5, 6]
    for wrong in ([1, 2, 70000], [1, 2], 1, np.zeros(3, "i4"), None):
        with refusal("invalid-argument"):
            table.set(wrong)
    with refusal("invalid-argument", "'total'"):
        module.variable("total", np.int64)


def test_streams_and_events_order_work(engine):
    first, second = engine.stream(), engine.stream()
    x, y = engine.upload(np.float32([1])), engine.zeros(1, "f4")
    start = first.record()
    axpy(engine)(1.0, x, x, 1, threads=1, stream=first)
    second.wait(end := first.record())
    axpy(engine)(3.0, x, y, 1, threads=1, stream=second.handle)
    assert y.download(second)[0] == 6
    assert end.milliseconds_since(start) >= 0 and end.done() and second.done()


def test_a_graph_replays_and_changes(engine):
    graph, total, copy = engine.graph(), engine.zeros(2, "f4"), engine.zeros(2, "f4")
    node = graph.add(axpy(engine), 1.0, engine.upload(np.float32([1, 2])), total, 2, threads=2)
    graph.copy(copy, total)
    graph.launch()
    graph.set_argument(node, 0, 10)
    graph.launch(engine.stream())
    assert list(copy.download()) == [11, 22]
    graph.set_argument(node, 1, engine.upload(np.float32([5, 5])))
    graph.set_launch(node, grid=1, block=1)
    graph.zero(total)
    graph.launch()
    assert (list(copy.download()), list(total.download())) == ([61, 22], [0, 0])
    with refusal("invalid-argument", "on the host"):
        graph.set_argument(node, 1, np.ones(2, "f4"))
    with refusal("invalid-argument", "float64"):
        graph.set_argument(node, 1, engine.zeros(2, "f8"))
    with refusal("invalid-argument", "int32"):
        graph.copy(copy, engine.zeros(2, "i4"))


def test_a_texture_has_the_shape_of_its_array(engine):
    text = "__global__ void k(cudaTextureObject_t t, float* x) { *x = tex2D<float>(t, 3, 1); }"
    texture = engine.texture(np.float32([[0, 1, 2, 3], [4, 5, 6, 7]]), filter="linear")
    out, back = np.zeros(1, "f4"), np.zeros((2, 4), "f4")
    kernel(engine, text)(texture, out, grid=1, block=1)
    assert out[0] == (2 + 3 + 6 + 7) / 4
    texture.copy_from(np.ones((2, 4), "f4"))
    texture.copy_to(back)
    assert back.all()
    with refusal("invalid-option", "point, linear"):
        engine.texture(back, filter="cubic")
    with refusal("invalid-argument", "float64"):
        engine.texture(np.zeros(4))


def test_a_surface_is_written(gpu):
    texture, back = gpu.texture(np.zeros((2, 4), "f4"), writable=True), np.zeros((2, 4), "f4")
    text = "__global__ void k(cudaSurfaceObject_t s) { surf2Dwrite(5.0f, s, 12, 1); }"
    kernel(gpu, text)(texture.surface(), grid=1, block=1)
    texture.copy_to(back)
    assert back[1, 3] == back.sum() == 5


def test_a_tensor_map_is_checked_and_passed(engine):
    if engine.device.architecture < "sm_90":
        pytest.skip("it needs TMA")
    tensor, out = engine.zeros((64, 32), "f2"), np.zeros(1, "i4")
    text = """#include <cuda.h>
    __global__ void k(const __grid_constant__ CUtensorMap map, int* out) { *out = sizeof map; }"""
    kernel(engine, text)(engine.tensor_map(tensor, box=(32, 8), swizzle=64), out, grid=1, block=1)
    assert out[0] == 128
    for wrong in (
        {"box": (3, 8)},
        {"box": (32, 8), "swizzle": 48},
        {"box": (32, 8), "interleave": 8},
    ):
        with pytest.raises(cukiln.Error):
            engine.tensor_map(tensor, **wrong)
    columns = {"sizes": (30, 64), "strides": (32,), "box": (32, 8)}
    with pytest.raises(cukiln.Error, match="the 4 bytes after each"):
        engine.tensor_map(tensor, **columns)
    engine.tensor_map(tensor, **columns, read_only=True)
