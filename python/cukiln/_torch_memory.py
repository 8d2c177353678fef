"""When PyTorch's allocator can be trusted to keep a tensor's memory for a launch."""

from __future__ import annotations

import bisect
import sys
from typing import Any, NamedTuple

_DEFAULT_POOL = (0, 0)

_streams: dict[tuple[int, int], Any] = {}


def record_stream(tensor: Any, device: int, handle: int) -> bool:
    """Tells PyTorch that its current stream uses the tensor, unless that may be destroyed."""
    stream = _streams.get((device, handle))
    if stream is None:
        stream = sys.modules["torch"].cuda.current_stream(device)
        if stream.stream_id == handle != 0:  # An ExternalStream.
            return False
        _streams[device, handle] = stream
    tensor.record_stream(stream)
    return True


class _Segment(NamedTuple):
    end: int
    start: int
    pool: tuple[int, int]


# A snapshot takes milliseconds, so it is kept until the allocator takes or returns memory.
_snapshots: dict[int, tuple[tuple[int, int], list[_Segment]]] = {}


def _segments(cuda: Any, device: int) -> list[_Segment]:
    counts = cuda.memory_stats_as_nested_dict(device)
    changes = counts["num_device_alloc"], counts["num_device_free"]
    if device not in _snapshots or _snapshots[device][0] != changes:
        found = (
            _Segment(one["address"] + one["total_size"], one["address"], one["segment_pool_id"])
            for one in cuda.memory_snapshot()
        )
        _snapshots[device] = changes, sorted(found)
    return _snapshots[device][1]


def _pool_at(segments: list[_Segment], address: int) -> tuple[int, int] | None:
    place = bisect.bisect_right(segments, address, key=lambda segment: segment.end)
    is_inside = place < len(segments) and segments[place].start <= address
    return segments[place].pool if is_inside else None


def is_in_pool_of_capture(tensor: Any, device: int) -> bool:
    """Whether the graph that the current stream is captured into owns the tensor's memory."""
    torch = sys.modules["torch"]
    if torch.cuda.get_allocator_backend() != "native":
        return False
    # PyTorch does not name the pool of a capture, but it allocates there.
    probe = torch.UntypedStorage(1, device=torch.device("cuda", device))
    segments = _segments(torch.cuda, device)
    pool = _pool_at(segments, probe.data_ptr())
    return pool not in (None, _DEFAULT_POOL) and pool == _pool_at(segments, tensor.data_ptr())
