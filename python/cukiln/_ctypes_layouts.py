"""The layouts of ctypes' types."""

from __future__ import annotations

import ctypes
from typing import Any

from ._core import _DataType
from ._diagnostics import Unusable
from ._types import number_name, other_byte_order


def _pointer_to(target: _DataType, name: str) -> _DataType:
    return _DataType.make("pointer", name, 8, 8, target)


def _of_scalar(kind: Any) -> _DataType:
    code, size = kind._type_, ctypes.sizeof(kind)
    if size > 1 and getattr(kind, "__ctype_be__", None) is kind:
        raise other_byte_order()
    if code == "P":
        return _pointer_to(_DataType(), "void*")
    if code == "c":
        return _DataType.make("integer", "char", 1, 1)
    if number := _DataType.number(number_name(code, size) or ""):
        return number
    raise Unusable(
        f"has a {kind.__name__}, which a kernel cannot use", "use a number or a c_void_p"
    )


def _first_bit(struct: Any, name: str, bits: int) -> int:
    """Python's releases describe a bit-field in different ways, but all of them can set one."""
    probe = struct.from_buffer_copy(bytes(ctypes.sizeof(struct)))
    setattr(probe, name, 2**bits - 1)
    ones = int.from_bytes(bytes(probe), "little")
    return (ones & -ones).bit_length() - 1


def of_ctypes(kind: Any, outer: tuple[type, ...] = ()) -> _DataType:
    size = ctypes.sizeof(kind)
    if size == 0:
        raise Unusable(f"has the empty type {kind.__name__}", "give it the kernel's members")
    if issubclass(kind, ctypes.Array):
        return of_ctypes(kind._type_, outer).array(size // ctypes.sizeof(kind._type_))
    if issubclass(kind, ctypes._Pointer):
        target: Any = kind._type_
        is_known = target not in outer and ctypes.sizeof(target) > 0
        return _pointer_to(
            of_ctypes(target, outer) if is_known else _DataType(), f"{target.__name__}*"
        )
    if issubclass(kind, ctypes.Union):
        return _DataType.make("opaque", kind.__name__, size, ctypes.alignment(kind))
    if not issubclass(kind, ctypes.Structure):
        return _of_scalar(kind)
    members = []
    for base in reversed(kind.__mro__):
        for name, member, *bits in vars(base).get("_fields_", ()):
            place = _first_bit(kind, name, *bits) if bits else 8 * getattr(base, name).offset
            layout = of_ctypes(member, (*outer, kind))
            members.append((name, layout, place // 8, place % 8, sum(bits)))
    return _DataType.make("structure", kind.__name__, size, ctypes.alignment(kind), members=members)
