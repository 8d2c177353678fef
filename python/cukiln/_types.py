"""The types of NumPy, ctypes and PyTorch, as the engine's."""

from __future__ import annotations

import functools
import sys
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from ._core import _DataType
from ._diagnostics import Unusable, refusal

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

_CUDA_NAMES = {
    "bool": "bool",
    "int8": "signed char",
    "int16": "short",
    "int32": "int",
    "int64": "long long",
    "uint8": "unsigned char",
    "uint16": "unsigned short",
    "uint32": "unsigned",
    "uint64": "unsigned long long",
    "float8_e4m3fn": "__nv_fp8_e4m3",
    "float8_e5m2": "__nv_fp8_e5m2",
    "float16": "__half",
    "bfloat16": "__nv_bfloat16",
    "float32": "float",
    "float64": "double",
}


def number_name(code: str, size: int) -> str | None:
    """From a letter of the `struct` module, which ctypes and the buffer protocol use too."""
    for letters, kind in (("bhilq", "int"), ("BHILQ", "uint"), ("efd", "float")):
        if len(code) == 1 and code in letters:
            return f"{kind}{8 * size}"
    return "bool" if code == "?" else None


def _name_outside_numpy(dtype: Any) -> str | None:
    """NumPy knows neither PyTorch's dtypes nor, by itself, names such as 'bfloat16'."""
    if type(dtype).__module__ == "torch":
        return str(dtype).removeprefix("torch.")
    return dtype if isinstance(dtype, str) and _DataType.number(dtype) else None


def numpy_dtype(dtype: Any) -> np.dtype[Any]:
    import numpy as np

    try:
        found: np.dtype[Any] = np.dtype(
            "u1" if dtype is None else _name_outside_numpy(dtype) or dtype
        )
    except (TypeError, ValueError) as error:
        raise Unusable(
            f"names no type that NumPy knows: {error}",
            "give a dtype; for bfloat16 and FP8, import ml_dtypes",
        ) from None
    return found


def _lacking(name: object) -> Unusable:
    return Unusable(f"has the type {name}, which CUDA lacks", "convert it with astype")


def other_byte_order() -> Unusable:
    return Unusable(
        "has another byte order than the device's",
        "convert it: x.astype(x.dtype.newbyteorder('='))",
    )


def _of_record(dtype: np.dtype[Any]) -> _DataType:
    fields: Mapping[str, Any] = dtype.fields or {}
    members = [
        (name, _of_numpy(fields[name][0]), fields[name][1], 0, 0) for name in dtype.names or ()
    ]
    members.sort(key=lambda member: member[2])
    name = f"struct {{{', '.join(member[0] for member in members)}}}"
    if any(a[2] + a[1].size > b[2] for a, b in zip(members, members[1:], strict=False)):
        return _DataType.make("opaque", name, dtype.itemsize)
    return _DataType.make("structure", name, dtype.itemsize, members=members)


def _of_numpy(dtype: np.dtype[Any]) -> _DataType:
    if dtype.itemsize == 0 or dtype.hasobject:
        raise _lacking(dtype)
    if dtype.subdtype is not None:
        return _of_numpy(dtype.base).array(dtype.itemsize // dtype.base.itemsize)
    if dtype.names is not None:
        return _of_record(dtype)
    if not dtype.isnative:
        raise other_byte_order()
    if dtype.kind == "S":
        return _DataType.make("integer", "char", 1, 1).array(dtype.itemsize)
    if number := _DataType.number(dtype.name):
        return number
    if dtype.name.startswith("void"):
        return _DataType.make("opaque", str(dtype), dtype.itemsize)
    raise _lacking(dtype)


def is_ctypes_type(value: object) -> bool:
    if (ctypes := sys.modules.get("ctypes")) is None or not isinstance(value, type):
        return False
    return issubclass(value, ctypes.Structure.__mro__[1])  # Their common base has no public name.


@functools.lru_cache(maxsize=1024, typed=True)
def _of_hashable(dtype: Any) -> _DataType:
    if dtype is None:
        return _DataType()
    if is_ctypes_type(dtype):
        from ._ctypes_layouts import of_ctypes

        return of_ctypes(dtype)
    if name := _name_outside_numpy(dtype):
        if number := _DataType.number(name):
            return number
        raise _lacking(name)
    return _of_numpy(numpy_dtype(dtype))


def type_of(dtype: Any) -> _DataType:
    return _of_hashable(numpy_dtype(dtype) if isinstance(dtype, (list, dict, tuple)) else dtype)


def dtype_in_interface(array: Any, interface: Mapping[str, Any]) -> Any:
    typestr = interface["typestr"]
    if typestr[1] != "V" and typestr != "<f1":
        return typestr
    # The interface can tell neither bfloat16 from bytes nor padding from a field.
    dtype = getattr(array, "dtype", None)
    if dtype is not None:
        return dtype
    import numpy.lib.format

    return numpy.lib.format.descr_to_dtype(interface.get("descr", typestr))


def type_in_interface(array: Any, interface: Mapping[str, Any]) -> _DataType:
    return _of_hashable(dtype_in_interface(array, interface))


def bytes_and_type_of(value: Any) -> tuple[bytes, _DataType]:
    """Of a NumPy scalar or a ctypes value."""
    if is_ctypes_type(type(value)):
        return bytes(value), type_of(type(value))
    data_type = _of_hashable(value.dtype)
    return value.tobytes(), data_type


def empty_array(shape: Sequence[int], dtype: Any, size: int) -> tuple[NDArray[Any], int]:
    """With its address."""
    import numpy as np

    array = np.empty(shape, numpy_dtype(dtype))
    if array.nbytes != size:  # NumPy leaves out the base classes of a ctypes struct.
        raise Unusable("has a type to which NumPy gives another size", "give a NumPy dtype")
    return array, array.ctypes.data


def cuda_interface(address: int, shape: Sequence[int], dtype: Any) -> dict[str, Any]:
    try:
        known = numpy_dtype(dtype)
    except Unusable as error:
        raise AttributeError(f"the buffer's dtype {error.problem}") from None
    return {
        "version": 3,
        "data": (address, False),
        "shape": (*shape, *known.shape),
        "strides": None,
        "typestr": known.base.str,
        "descr": known.base.descr,
        "stream": 1,
    }


def constant_of(value: Any) -> tuple[str, Any]:
    """A macro's value or a template's argument, with its type in CUDA."""
    if isinstance(value, str):
        return "code", value
    if isinstance(value, bool):
        return "bool", value
    if isinstance(value, float):
        return "double", value
    if isinstance(value, int):
        for name, bits in (("int", 31), ("long long", 63)):
            if -(2**bits) <= value < 2**bits:
                return name, int(value)
        if 0 <= value < 2**64:
            return "unsigned long long", int(value)
    elif type(value).__module__ == "numpy" and not isinstance(value, type):
        name = _CUDA_NAMES.get(value.dtype.name, "") if value.shape == () else ""
        if name and not name.startswith("__"):
            return ("int" if "char" in name or "short" in name else name), value.item()
    elif (
        isinstance(value, type)
        or type(value).__module__ in ("torch", "numpy.dtypes")
        or hasattr(value, "newbyteorder")
    ):
        if cuda_name := _CUDA_NAMES.get(_name_outside_numpy(value) or numpy_dtype(value).name):
            return "code", cuda_name
    raise refusal(
        f"{value!r:.200} is no constant that CUDA has",
        "give a number of up to 64 bits, the dtype of one, or code as a str",
    )
