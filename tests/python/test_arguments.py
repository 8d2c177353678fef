"""Numbers and structs."""

import collections
import ctypes
import dataclasses
import enum

import numpy as np
import pytest
from support import axpy, kernel, refusal

import cukiln

PARTICLE = "struct P { char tag; double mass; float at[2]; };\n"
HEAVIER = (
    PARTICLE
    + "__global__ void k(P p, P* all) { all[threadIdx.x].mass += p.mass + p.at[1] + p.tag; }"
)
RECORD = np.dtype([("tag", "i1"), ("mass", "f8"), ("at", "f4", 2)], align=True)


class Particle(ctypes.Structure):
    _fields_ = [("tag", ctypes.c_byte), ("mass", ctypes.c_double), ("at", ctypes.c_float * 2)]


@dataclasses.dataclass
class Plain:
    at: tuple  # Not in the kernel's order.
    mass: float
    tag: int


def passed(engine, type_name, value, dtype):
    out = np.zeros(1, dtype)
    header = "#include <cuda_fp16.h>\n" if "half" in type_name else ""
    text = f"{header}__global__ void k({type_name} x, {type_name}* out) {{ *out = x; }}"
    kernel(engine, text)(value, out, grid=1, block=1)
    return out[0]


@pytest.mark.parametrize("dtype", "int8 uint8 int16 uint16 int32 uint32 int64 uint64".split())
def test_an_integer_passes_only_within_its_range(engine, dtype):
    name = cukiln.instance("", np.dtype(dtype))[1:-1]
    limits = np.iinfo(dtype)
    for value in (limits.min, limits.max):
        assert passed(engine, name, value, dtype) == value
    for value in (limits.min - 1, limits.max + 1, 10**30, -(10**30)):
        with refusal("invalid-argument", "argument 0 of 'k'", "does not fit"):
            passed(engine, name, value, dtype)


class Mode(enum.IntEnum):
    FAST = 7


@pytest.mark.parametrize(
    ("name", "value", "dtype", "expected"),
    [
        ("float", 0.1, "f4", np.float32(0.1)),
        ("float", 3, "f4", 3),
        ("double", np.float32(0.1), "f8", float(np.float32(0.1))),
        ("float", np.float64(0.5), "f4", 0.5),
        ("long long", np.int8(-5), "i8", -5),
        ("int", np.uint64(9), "i4", 9),
        ("int", ctypes.c_short(-3), "i4", -3),
        ("int", Mode.FAST, "i4", 7),
        ("bool", True, "?", True),
        ("bool", np.True_, "?", True),
        ("__half", 0.1, "f2", np.float16(0.1)),
        ("__half", np.float16(1.5), "f2", 1.5),
        ("float2", 1 - 2j, "c8", 1 - 2j),
        ("float2", np.complex64(3j), "c8", 3j),
        ("double2", np.complex128(0.1j), "c16", 0.1j),
        ("float2", (1, 2.5), "c8", 1 + 2.5j),
    ],
)
def test_a_number_is_converted_as_in_a_call(engine, name, value, dtype, expected):
    assert passed(engine, name, value, dtype) == expected


@pytest.mark.parametrize(
    ("name", "value", "phrase"),
    [
        ("int", 2.0, "the kernel takes 'int'"),
        ("float", 1e300, "does not fit"),
        ("int", np.int64(2**40), "does not fit"),
        ("int", "3", "is a str"),
        ("int", None, "the kernel takes 'int'"),
        ("float", np.ones(1, "f4"), "the kernel takes 'float'"),
        ("float", np.longdouble(1), "which CUDA lacks"),
        ("float", 1j, "is a complex"),
    ],
)
def test_a_value_of_another_kind_is_refused(engine, name, value, phrase):
    with refusal("invalid-argument", phrase):
        passed(engine, name, value, "i4" if name == "int" else "f4")


def test_an_address_is_no_array(engine):
    x = engine.zeros(4, "f4")
    with refusal("invalid-argument", "Engine.view"):
        axpy(engine)(1.0, x.address, x, 4, threads=4)
    with refusal("invalid-argument", "is a list", "numpy.array"):
        axpy(engine)(1.0, [1.0] * 4, x, 4, threads=4)
    with refusal("invalid-argument", "takes 4 arguments, but got 3"):
        axpy(engine)(1.0, x, x, threads=4)


@pytest.mark.parametrize(
    "value",
    [
        np.array([(1, 2.5, (0, 4))], RECORD)[0],
        Particle(1, 2.5, (0, 4)),
        Plain(tag=1, mass=2.5, at=(0, 4)),
        Plain(tag=np.int8(1), mass=2.5, at=np.float32([0, 4])),
        {"tag": 1, "mass": 2.5, "at": [0, 4]},
        collections.namedtuple("Named", "mass at tag")(2.5, (0, 4), 1),
        (1, 2.5, (0, 4)),
    ],
)
def test_each_form_of_struct_passes(engine, value):
    records = np.zeros(3, RECORD)
    structs = (Particle * 3)()
    for array in (records, structs):
        kernel(engine, HEAVIER)(value, array, grid=1, block=3)
    assert list(records["mass"]) == [one.mass for one in structs] == [7.5] * 3


class Swapped(ctypes.Structure):
    _fields_ = [("tag", ctypes.c_byte), ("mass", ctypes.c_int64), ("at", ctypes.c_float * 2)]


class BigEndian(ctypes.BigEndianStructure):
    _fields_ = Particle._fields_


@pytest.mark.parametrize(
    ("value", "phrase"),
    [
        (Swapped(), "member 'mass'"),
        (BigEndian(), "byte order"),
        (np.zeros(1, [("tag", "i1"), ("mass", "f8"), ("at", "f4", 2)])[0], "17 bytes"),
        (Plain(tag=300, mass=1, at=(0, 0)), "member 'tag' of argument 0 of 'k'"),
        (Plain(tag=1.5, mass=1, at=(0, 0)), "member 'tag'"),
        (Plain(tag=1, mass=1, at=(0, "x")), "member 'at[1]'"),
        (Plain(tag=1, mass=1, at=(0, 0, 0)), "has 2 members"),
        (Plain(tag=1, mass=1, at=0.0), "member 'at'"),
        ({"tag": 1, "at": (0, 0)}, "lacks the member 'mass'"),
        ({"tag": 1, "mass": 1, "at": (0, 0), "spin": 2}, "'spin' is not in 'P'"),
    ],
)
def test_a_struct_that_differs_is_refused_by_its_member(engine, value, phrase):
    with refusal("invalid-argument", phrase):
        kernel(engine, HEAVIER)(value, np.zeros(3, RECORD), grid=1, block=3)


def test_an_array_of_other_structs_is_refused_also_after_the_right_ones(engine):
    k = kernel(engine, HEAVIER)
    k(Particle(), np.zeros(1, RECORD), grid=1, block=1)
    other = np.dtype([("tag", "i1"), ("mass", "f8"), ("at", "i4", 2)], align=True)
    with refusal("invalid-argument", "member 'at[0]'"):
        k(Particle(), np.zeros(1, other), grid=1, block=1)


def test_a_struct_may_have_bases_and_arrays_for_pointers(engine):
    text = """
    struct Base { int n; };
    struct Span : Base { const float* from; float* to; };
    __global__ void k(Span s) { for (int i = 0; i < s.n; ++i) s.to[i] = 2 * s.from[i]; }"""
    k = kernel(engine, text)
    to, buffer = np.zeros(2, "f4"), engine.zeros(2, "f4")
    for target in (to, buffer):
        k({"n": 2, "from": np.float32([1, 2]), "to": target}, grid=1, block=1)
    assert list(to) == list(buffer.download()) == [2, 4]
    with refusal("invalid-argument", "member 'from'", "float64"):
        k({"n": 2, "from": np.ones(2), "to": to}, grid=1, block=1)
    to.flags.writeable = False
    with refusal("invalid-argument", "member 'to'", "const"):
        k({"n": 2, "from": to, "to": to}, grid=1, block=1)


def test_ctypes_has_bit_fields_and_pointers(engine):
    class Node(ctypes.Structure):
        pass

    Node._fields_ = [
        ("low", ctypes.c_uint, 3),
        ("high", ctypes.c_uint, 9),
        ("out", ctypes.POINTER(ctypes.c_int)),
        ("next", ctypes.POINTER(Node)),
    ]
    text = """
    struct Node { unsigned low : 3, high : 9; int* out; Node* next; };
    __global__ void k(Node n) { *n.out = 1000 * n.low + n.high; }"""
    out = engine.zeros(1, "i4")
    pointer = ctypes.cast(out.address, ctypes.POINTER(ctypes.c_int))
    kernel(engine, text)(Node(5, 300, pointer), grid=1, block=1)
    assert out.download()[0] == 5300
    with refusal("invalid-argument", "'high'"):
        kernel(engine, text.replace(": 9", ": 8"))(Node(5, 3, pointer), grid=1, block=1)
    with refusal("invalid-argument", "bit-field"):
        kernel(engine, text)((5, 3, out, None), grid=1, block=1)


def test_an_array_of_ctypes_structs_has_their_bases_and_pointers(engine):
    class Linked(Particle):
        _fields_ = [("other", ctypes.POINTER(ctypes.c_int))]

    text = "struct L : P { int* other; }; __global__ void k(L* all) { all[1].mass = 4; }"
    structs = (Linked * 2)()
    kernel(engine, PARTICLE + text)(structs, grid=1, block=1)
    assert structs[1].mass == 4
    with refusal("invalid-argument", "NumPy"):
        engine.upload(structs).download()


def test_the_arguments_choose_an_overload(engine):
    text = "__global__ void k(float* x) { *x = 1; } __global__ void k(int* x) { *x = 2; }"
    k = engine.module(cukiln.Source("k.cu", text)).kernel("k")
    floats, ints = np.zeros(1, "f4"), np.zeros(1, "i4")
    for array in (floats, ints):
        k(array, grid=1, block=1)
    assert (floats[0], ints[0]) == (1, 2)


def test_a_launch_has_its_shape_from_keywords(engine):
    text = """__global__ void k(unsigned* out) {
      unsigned shared; asm("mov.u32 %0, %%dynamic_smem_size;" : "=r"(shared));
      if (threadIdx.x + threadIdx.y + blockIdx.x + blockIdx.y + blockIdx.z > 0) return;
      out[0] = gridDim.z; out[1] = blockDim.y; out[2] = shared;
    }"""
    k, out = kernel(engine, text), np.zeros(3, "u4")
    k(out, grid=(1, 2, np.int64(3)), block=[8, 4], shared_bytes=256, stream=None)
    assert list(out) == [3, 4, 256]
    for wrong in (
        {},
        {"threads": 1.5},
        {"threads": -1},
        {"threads": 2**70},
        {"grid": (1, 1, 1, 1)},
    ):
        with refusal("invalid-launch"):
            k(out, **wrong)
    with refusal("invalid-launch", "threads=n"):
        k(out)
    with pytest.raises(TypeError, match="'blocks' is no option of a launch"):
        k(out, blocks=1)
    with refusal("invalid-argument", "stream cannot be 'main'"):
        k(out, threads=1, stream="main")
