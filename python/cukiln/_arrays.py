"""What differs between frameworks. No framework is imported here: its arrays show that it is."""

from __future__ import annotations

import enum
import operator
import sys
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from ._core import _address_of
from ._diagnostics import Unusable
from ._types import dtype_in_interface, is_ctypes_type, number_name

_CUDA_DEVICE_TYPES = (2, 13)
_LEGACY_STREAM = 1
_IMMUTABLE = ("jax", "jaxlib", "tensorflow")


class Kind(enum.IntEnum):
    """`ValueKind` in arrays.hpp has the same numbers."""

    OTHER = 0
    EXCHANGED = 1
    TORCH = 2
    CUDA_INTERFACE = 3
    NUMPY = 4
    INTEGER = 5
    REAL = 6
    TYPED_VALUE = 7
    MEMBERS = 8
    CUPY = 9


def _derives(kind: type, module: str, name: str) -> bool:
    base = getattr(sys.modules.get(module), name, None)
    return base is not None and issubclass(kind, base)


def _is_immutable(kind: type) -> bool:
    return any(base.__module__.partition(".")[0] in _IMMUTABLE for base in kind.__mro__)


def kind_of(kind: type, is_exchanged: bool) -> Kind:
    if _derives(kind, "torch", "Tensor"):
        return Kind.TORCH
    if kind is _HostArray or _derives(kind, "numpy", "ndarray"):
        return Kind.OTHER if _derives(kind, "numpy.ma", "MaskedArray") else Kind.NUMPY
    if _derives(kind, "cupy", "ndarray"):
        return Kind.CUPY
    if issubclass(kind, int):
        return Kind.INTEGER
    if issubclass(kind, float):
        return Kind.REAL
    if issubclass(kind, (tuple, list, complex, Mapping)):
        return Kind.MEMBERS
    if _derives(kind, "numpy", "generic"):
        return Kind.TYPED_VALUE
    if is_ctypes_type(kind):
        return Kind.OTHER if _derives(kind, "ctypes", "Array") else Kind.TYPED_VALUE
    if _is_immutable(kind):
        return Kind.OTHER
    # Only this interface tells whether an array may be written, so it comes first.
    if hasattr(kind, "__cuda_array_interface__"):
        return Kind.CUDA_INTERFACE
    if is_exchanged:
        return Kind.EXCHANGED
    return Kind.MEMBERS if hasattr(kind, "__dataclass_fields__") else Kind.OTHER


class _CudaArray:
    """For an object that has the interface itself, and not through its type."""

    def __init__(self, array: Any) -> None:
        self._interface = array.__cuda_array_interface__
        self.dtype = getattr(array, "dtype", None)

    @property
    def __cuda_array_interface__(self) -> Any:
        return self._interface


class _HostArray:
    """Contiguous memory whose type is known without NumPy, which is slow to import."""

    def __init__(self, view: memoryview, shape: Sequence[int], dtype: Any) -> None:
        self._view, self.dtype = view, dtype
        data = (_address_of(view.cast("B")) if view.nbytes else 0, view.readonly)
        self.__array_interface__ = {"data": data, "shape": shape, "typestr": "|V"}


class Adapted(NamedTuple):
    readable: Any  # A DLPack capsule, or an array of a kind that the extension reads.
    read_only: bool = False
    stream: int | None = None


def _export(array: Any) -> Adapted:
    on_gpu = array.__dlpack_device__()[0] in _CUDA_DEVICE_TYPES
    current = None
    if _derives(type(array), "torch", "Tensor"):
        examine_tensor(array)
        array = array.detach()
        if on_gpu:
            current = sys.modules["torch"].cuda.current_stream(array.device).cuda_stream
    stream = (current or _LEGACY_STREAM) if on_gpu else None
    try:
        capsule = array.__dlpack__(stream=stream, max_version=(1, 0))
    except TypeError:  # It is from before DLPack 1.
        capsule = array.__dlpack__(stream=stream)
    return Adapted(capsule, _is_immutable(type(array)), current)


def _from_ctypes(array: Any) -> _HostArray:
    """NumPy and the buffer protocol both lose parts of a ctypes struct."""
    ctypes, element, shape = sys.modules["ctypes"], type(array), []
    while issubclass(element, ctypes.Array):
        shape.append(element._length_)
        element = element._type_
    return _HostArray(
        memoryview((ctypes.c_ubyte * ctypes.sizeof(array)).from_buffer(array)), shape, element
    )


def _from_buffer(value: Any) -> Any:
    if is_ctypes_type(type(value)):
        return _from_ctypes(value)
    if not hasattr(value, "__array_interface__"):
        value = memoryview(value)
        if value.c_contiguous and (name := number_name(value.format, value.itemsize)):
            return _HostArray(value, value.shape, name)
    import numpy as np

    return np.asarray(value)


def adapt(value: Any) -> Adapted:
    name = type(value).__name__
    if _derives(type(value), "numpy.ma", "MaskedArray"):
        raise Unusable("has a mask", "pass its data and its mask as two arrays")
    try:
        if hasattr(value, "__dlpack__"):
            return _export(value)
        if hasattr(value, "__cuda_array_interface__"):
            return Adapted(_CudaArray(value))
        return Adapted(_from_buffer(value))
    except Unusable:
        raise
    except Exception as error:
        cause = str(error).partition("\n")[0]
        raise Unusable(
            f"is a {name}, which a kernel cannot take"
            if cause.startswith("memoryview:")
            else f"is a {name} that cannot be shared: {cause}",
            "pass a number, a struct, or a dense array on the host or on one GPU",
        ) from error


def examine_tensor(tensor: Any) -> int:
    """Refuses what a kernel would misread. Gives its address in C++, or 0 if it has no version."""
    if tensor.is_conj() or tensor.is_neg():
        raise Unusable(
            "is a conjugated or negated view, whose memory has other values",
            "pass x.resolve_conj().resolve_neg()",
        )
    # A view of a storage that has been resized to nothing has its offset for an address.
    if tensor.storage_offset() > 0 and tensor.numel() > 0 and not tensor.untyped_storage().nbytes():
        raise Unusable("has no memory, as its storage was freed", "give it its memory back first")
    return 0 if tensor.is_inference() else int(tensor._cdata)


def pin(array: Any) -> Any:
    """What keeps the memory that an array has now. A tensor can be given other memory."""
    return array.detach() if _derives(type(array), "torch", "Tensor") else array


def stream_handle(stream: Any) -> int:
    handle = stream
    if (protocol := getattr(stream, "__cuda_stream__", None)) is not None:
        handle = (protocol() if callable(protocol) else protocol)[1]
    elif _derives(type(stream), "numba.cuda.cudadrv.driver", "Stream"):
        handle = int(stream)
    elif not isinstance(stream, int):
        handle = getattr(stream, "cuda_stream", getattr(stream, "ptr", None))
    if handle is None or isinstance(handle, bool) or not 0 <= operator.index(handle) < 2**64:
        raise Unusable(
            f"cannot be {stream!r:.200}",
            "give a stream of cukiln's or of a framework, or its handle",
        )
    return 0 if handle == _LEGACY_STREAM else operator.index(handle)


def shape_and_dtype(array: Any, count: int, number: str | None) -> tuple[Any, Any]:
    """For a copy of it. `number` is the name of its type, if that is a plain one."""
    if is_ctypes_type(type(array)):
        return count, number or _from_ctypes(array).dtype
    if not hasattr(array, "dtype") and hasattr(array, "__cuda_array_interface__"):
        interface = array.__cuda_array_interface__
        return interface["shape"], number or dtype_in_interface(array, interface)
    return getattr(array, "shape", count), number or getattr(array, "dtype", None)
