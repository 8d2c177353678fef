"""DLPack's exchange API, from a producer that is written here after DLPack's header."""

import ctypes
from ctypes import POINTER, c_int, c_int32, c_int64, c_uint8, c_uint16, c_uint32, c_uint64, c_void_p

import numpy as np
import pytest
from support import axpy, refusal


class Tensor(ctypes.Structure):
    _fields_ = [
        ("data", c_void_p),
        ("device_type", c_int32),
        ("device_id", c_int32),
        ("ndim", c_int32),
        ("code", c_uint8),
        ("bits", c_uint8),
        ("lanes", c_uint16),
        ("shape", POINTER(c_int64)),
        ("strides", POINTER(c_int64)),
        ("byte_offset", c_uint64),
    ]


Describe = ctypes.PYFUNCTYPE(c_int, ctypes.py_object, POINTER(Tensor))


class Api(ctypes.Structure):
    _fields_ = [
        ("major", c_uint32),
        ("minor", c_uint32),
        ("earlier", c_void_p),
        ("unused", c_void_p * 3),
        ("describe", Describe),
        ("current_stream", c_void_p),
    ]


@Describe
def describe(array, out):
    out[0] = array.tensor
    return 0


API = Api(1, 3, describe=describe)
LATER_API = Api(2, 0, earlier=ctypes.addressof(API))
NAME = b"dlpack_exchange_api"
new_capsule = ctypes.PYFUNCTYPE(ctypes.py_object, c_void_p, ctypes.c_char_p, c_void_p)(
    ("PyCapsule_New", ctypes.pythonapi)
)


class Exchanged:
    __dlpack_c_exchange_api__ = new_capsule(ctypes.addressof(LATER_API), NAME, None)

    def __init__(self, values, count=2, stride=1, **fields):
        plain = {"data": values.ctypes.data, "device_type": 1, "code": 2, "bits": 32, "lanes": 1}
        shape, strides = (c_int64 * 1)(count), (c_int64 * 1)(stride)
        self.tensor = Tensor(ndim=1, shape=shape, strides=strides, **(plain | fields))


def test_a_tensor_is_read_from_its_offset(engine):
    y = np.zeros(4, "f4")
    axpy(engine)(2.0, np.ones(2, "f4"), Exchanged(y, byte_offset=4), 2, threads=2)
    assert list(y) == [0, 2, 2, 0]


@pytest.mark.parametrize(
    ("fields", "code", "phrase"),
    [
        ({"stride": 2}, "invalid-argument", "not contiguous"),
        ({"count": -1}, "invalid-argument", "shape"),
        ({"data": None}, "invalid-argument", "no memory"),
        ({"code": 4, "bits": 16}, "invalid-argument", "'bfloat16'"),
        ({"lanes": 2}, "invalid-argument", "CUDA lacks"),
        ({"device_type": 10}, "wrong-device", "neither"),
        ({"device_type": 2, "device_id": 7}, "wrong-device", "GPU"),
    ],
)
def test_each_field_is_checked(engine, fields, code, phrase):
    y = np.zeros(4, "f4")
    with refusal(code, phrase):
        axpy(engine)(2.0, y, Exchanged(y, **fields), 2, threads=2)
