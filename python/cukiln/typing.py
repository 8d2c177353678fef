"""Names for type annotations. The manual describes each option."""

import os
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Literal, SupportsIndex, TypeAlias, TypedDict

from ._core import Module, Reload, Source

#: An array of NumPy, PyTorch, CuPy, JAX or Numba, a `Buffer`, or any with one of their protocols.
ArrayLike: TypeAlias = Any
#: A dtype of NumPy or PyTorch, a ctypes type, a name such as "bfloat16", or None for bytes.
DTypeLike: TypeAlias = Any
#: A `Stream`, a stream of another framework, or a handle.
StreamLike: TypeAlias = Any
ShapeLike: TypeAlias = SupportsIndex | Sequence[SupportsIndex]
Path: TypeAlias = str | os.PathLike[str]
#: Macros and their values.
Candidate: TypeAlias = Mapping[str, Any]


class Launch(TypedDict, total=False):
    threads: ShapeLike
    grid: ShapeLike
    block: ShapeLike
    shared_bytes: int
    stream: StreamLike
    cooperative: bool
    cluster: ShapeLike
    dependent: bool
    priority: int
    carveout_bytes: int
    l2_window: ArrayLike


class Options(TypedDict, total=False):
    kernels: Sequence[str]
    defines: Mapping[str, Any]
    headers: Sequence[Source]
    include_dirs: Sequence[Path]
    find_header: Callable[[str], str | bytes | None]
    link: Sequence[Source]
    lto: bool
    fast_math: bool
    checked: bool
    dump_dir: Path
    nvrtc_options: Sequence[str]
    linker_options: Sequence[str]


class CacheOptions(TypedDict, total=False):
    enabled: bool
    directory: Path
    memory_bytes: int
    disk_bytes: int
    headers: bool
    read_only: Sequence[Path]
    record: Path


class WorkerOptions(TypedDict, total=False):
    count: int
    timeout_seconds: float
    memory_bytes: int
    idle_seconds: float
    program: Path


class ReloadOptions(TypedDict, total=False):
    enabled: bool
    manual: bool
    callback: Callable[[Reload], object]
    quick: bool


class DeviceLimits(TypedDict, total=False):
    stack_bytes: int
    heap_bytes: int
    printf_bytes: int


class CompilerOptions(TypedDict, total=False):
    toolkit_dir: Path
    cache: CacheOptions | bool
    workers: WorkerOptions


class EngineOptions(CompilerOptions, total=False):
    reload: ReloadOptions | bool
    launch_timeout_seconds: float
    memory_pool: bool
    limits: DeviceLimits
    seed: int
    checked: bool


class TextureOptions(TypedDict, total=False):
    width: int
    height: int
    depth: int
    layers: int
    channels: int
    levels: int
    filter: Literal["point", "linear"]
    level_filter: Literal["point", "linear"]
    address: Literal["clamp", "border", "wrap", "mirror"]
    border: Sequence[float]
    normalized_coordinates: bool
    normalized_values: bool
    writable: bool


class TensorMapOptions(TypedDict, total=False):
    sizes: Sequence[int]
    strides: Sequence[int]
    box: Sequence[int]
    steps: Sequence[int]
    swizzle: Literal[0, 32, 64, 128]
    interleave: Literal[0, 16, 32]
    l2_promotion_bytes: int
    nan_fill: bool
    tf32: bool
    read_only: bool


class TuneOptions(TypedDict, total=False):
    compile: Options
    set_up: Callable[[Module, Candidate], object]
    reference: Callable[[], object]
    tolerance: float
    other_buffers: Sequence[ArrayLike]
    scratch: Sequence[int]
    scratch_buffers: Sequence[ArrayLike]
    scratch_variables: Sequence[str]
    budget_seconds: float
    problem: str
    file: Path
    retune: bool
