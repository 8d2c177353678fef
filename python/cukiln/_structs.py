"""Matches dataclasses, dicts, tuples and complex numbers to the members of a kernel's type."""

from __future__ import annotations

import dataclasses
from collections.abc import Iterator, Mapping
from typing import Any

from ._core import Layout
from ._diagnostics import Unusable

Leaf = tuple[str, int, Layout, Any]  # A path, an offset, the type there, and its value.
Part = tuple[str, int, Layout]


def _parts_of(layout: Layout) -> list[Part]:
    if layout.kind == "array" and (element := layout.element) is not None:
        count = layout.size // element.size
        return [(f"[{i}]", i * element.size, element) for i in range(count)]
    parts: list[Part] = []
    for member in layout.members:
        if member.bits:
            raise Unusable(
                f"is for '{layout.name}', whose member '{member.name}' is a bit-field",
                "pass a ctypes.Structure",
            )
        if member.name or member.layout.kind != "structure":
            parts.append((member.name, member.offset, member.layout))
        else:  # The members of a base class, or of an anonymous struct, count as its own.
            parts += [(n, member.offset + at, own) for n, at, own in _parts_of(member.layout)]
    return parts


def _contents_of(value: Any, layout: Layout) -> Mapping[str, Any] | list[Any] | None:
    """None for a value that the engine converts as a whole."""
    if dataclasses.is_dataclass(value):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    if isinstance(value, Mapping):
        return value
    if isinstance(value, tuple) and hasattr(value, "_fields"):
        return dict(zip(value._fields, value, strict=True))
    if isinstance(value, (tuple, list)):
        return list(value)
    if isinstance(value, complex):
        return [value.real, value.imag]
    is_host_array = type(value).__module__ == "numpy" and getattr(value, "ndim", 0) > 0
    return list(value) if is_host_array and layout.kind in ("array", "structure") else None


def _leaves(value: Any, layout: Layout, path: str, offset: int) -> Iterator[Leaf]:
    contents = _contents_of(value, layout)
    if contents is None:
        yield path.lstrip("."), offset, layout, value
        return
    subject = f"has the member '{path.lstrip('.')}', which is" if path else "is"
    what = f"{subject} a {type(value).__name__}"
    if layout.kind not in ("array", "structure"):
        raise Unusable(
            f"{what}, but the kernel takes '{layout.name}'",
            "pass an array, such as numpy.array(values, dtype)"
            if layout.kind == "pointer"
            else "pass a number, a NumPy scalar or a ctypes value",
        )
    parts = _parts_of(layout)
    names = [name for name, _, _ in parts]
    if isinstance(contents, Mapping):
        missing = [name for name in names if name not in contents]
        extra = [name for name in contents if name not in names]
        if missing or extra or len(set(names)) < len(names):
            raise Unusable(
                f"{what} that lacks the member '{missing[0]}' of '{layout.name}'"
                if missing
                else f"{what} whose member '{extra[0]}' is not in '{layout.name}'"
                if extra
                else f"{what}, but '{layout.name}' has several members of one name",
                f"give these members, by name or in this order: {', '.join(names[:20])}",
            )
        contents = [contents[name] for name in names]
    if len(contents) != len(parts):
        raise Unusable(
            f"{what} of {len(contents)}, but '{layout.name}' has {len(parts)} members",
            "give one value for each",
        )
    for (name, at, own), inner in zip(parts, contents, strict=True):
        yield from _leaves(inner, own, path + ("" if name[:1] == "[" else ".") + name, offset + at)


def leaves_of(value: Any, layout: Layout) -> list[Leaf]:
    return list(_leaves(value, layout, "", 0))
