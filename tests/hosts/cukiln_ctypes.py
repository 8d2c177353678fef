"""As much of cukiln's C API as it takes to launch a kernel, through ctypes."""

from __future__ import annotations

import ctypes
import weakref
from ctypes import byref, c_char_p, c_double, c_int, c_int32, c_int64, c_size_t, c_void_p

# The values of cukiln_element, by the names that NumPy and PyTorch give the types.
ELEMENTS = {
    "bool": 1,
    "int8": 2,
    "int16": 3,
    "int32": 4,
    "int64": 5,
    "uint8": 6,
    "uint16": 7,
    "uint32": 8,
    "uint64": 9,
    "float32": 10,
    "float64": 11,
    "float16": 12,
    "bfloat16": 13,
    "float8_e4m3fn": 14,
    "float8_e5m2": 15,
    "complex32": 16,
    "complex64": 17,
    "complex128": 18,
}
BYTE = 0  # Passes for any type.


class Source(ctypes.Structure):
    _fields_ = [("name", c_char_p), ("content", c_char_p), ("size", c_size_t)]


class Argument(ctypes.Structure):
    _fields_ = [("opaque", ctypes.c_uint64 * 3)]


class Launch(ctypes.Structure):
    _fields_ = [
        ("struct_size", c_size_t),
        ("threads", c_int64 * 3),
        ("grid", c_int64 * 3),
        ("block", c_int64 * 3),
        ("shared_bytes", c_size_t),
        ("stream", c_void_p),
        ("cooperative", c_int),
        ("cluster", c_int64 * 3),
    ]


class Error(Exception):
    """Its text is that of the diagnostics."""


class Handle(c_void_p):
    """An object of cukiln's."""


class Engine:
    """The engine on the default device."""

    def __init__(self, library: str = "libcukiln.so") -> None:
        self._library = ctypes.CDLL(library)
        self._library.cukiln_error_text.restype = c_char_p
        self.handle = self.make("engine", "engine_create", None)

    def call(self, function: str, *arguments: object) -> None:
        """Calls one of the functions that can fail. Give numbers their ctypes types."""
        entry = getattr(self._library, "cukiln_" + function)
        entry.restype = Handle
        if error := entry(*arguments):
            text = self._library.cukiln_error_text(error).decode(errors="replace")
            self._library.cukiln_error_free(error)
            raise Error(text)

    def make(self, kind: str, function: str, *arguments: object) -> Handle:
        """Calls one that makes an object, which is freed with the handle."""
        handle = Handle()
        self.call(function, *arguments, byref(handle))
        free = getattr(self._library, f"cukiln_{kind}_free")
        weakref.finalize(handle, free, c_void_p(handle.value))
        return handle

    def kernel(self, file_name: str, text: str, name: str) -> Handle:
        source = Source(file_name.encode(), text.encode())
        image = self.make("image", "compile", self.handle, byref(source), None)
        module = self.make("module", "load", self.handle, image)
        return self.make("kernel", "module_kernel", module, name.encode())

    def pointer(self, address: int, type_name: str | None) -> Argument:
        """Device memory. The type of its elements is checked, unless it is None."""
        if type_name is not None and type_name not in ELEMENTS:
            raise Error(f"cukiln has no element '{type_name}'; pass None to skip the check")
        element = BYTE if type_name is None else ELEMENTS[type_name]
        return self._argument("pointer", c_void_p(address), c_int32(element))

    def launch(
        self, kernel: Handle, threads: int, arguments: list[Argument | int | float], stream: int = 0
    ) -> None:
        launch = Launch(ctypes.sizeof(Launch), threads=(threads, 1, 1), stream=stream)
        packed = (Argument * len(arguments))(*map(self._pack, arguments))
        self.call("kernel_launch", kernel, byref(launch), packed, c_size_t(len(arguments)))

    def _pack(self, value: Argument | int | float) -> Argument:
        if isinstance(value, Argument):
            return value
        if isinstance(value, float):
            return self._argument("double", c_double(value))
        if not -(2**63) <= value < 2**63:  # ctypes would wrap it around.
            raise OverflowError(f"{value} does not fit in an int64_t")
        return self._argument("int", c_int64(value))

    def _argument(self, kind: str, *values: object) -> Argument:
        entry = getattr(self._library, "cukiln_argument_" + kind)
        entry.restype = Argument
        return entry(*values)
