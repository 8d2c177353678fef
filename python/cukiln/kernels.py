"""The kernels that ship with cukiln. Making one compiles it."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from . import _core
from ._core import Multiplier, Random, Resampler, Scan, Sum, random_states
from ._diagnostics import refusal

if TYPE_CHECKING:
    from numpy.typing import ArrayLike, NDArray

__all__ = [
    "Multiplier",
    "Random",
    "RandomWalkSolver",
    "Resampler",
    "Scan",
    "Sum",
    "WalkSolution",
    "random_states",
]


class WalkSolution(NamedTuple):
    """In the order of the unknowns."""

    values: NDArray[Any]
    standard_errors: NDArray[Any]


def _exactly(values: ArrayLike, dtype: str, name: str) -> NDArray[Any]:
    import numpy as np

    given = np.asarray(values)
    if given.ndim == 1 and given.dtype.kind in "iuf":
        converted = np.ascontiguousarray(given, dtype)
        if np.array_equal(converted, given, equal_nan=True):
            return converted
    raise refusal(f"{name} is not one row of {dtype}", "convert it, if that is what you mean")


class RandomWalkSolver:
    """Estimates the solution of Ax = b by random walks. A is diagonally dominant, in CSR form."""

    def __init__(
        self, engine: _core.Engine, row_starts: ArrayLike, columns: ArrayLike, values: ArrayLike
    ) -> None:
        self._solver = _core._RandomWalkSolver(
            engine,
            _exactly(row_starts, "int32", "row_starts"),
            _exactly(columns, "int32", "columns"),
            _exactly(values, "float64", "values"),
        )

    def solve(
        self,
        b: ArrayLike,
        *,
        unknowns: Sequence[int] | None = None,
        walks: int | None = None,
        seed: int = 0,
        max_steps: int | None = None,
    ) -> WalkSolution:
        """Takes `walks` from each unknown, 1,024 by default. Four times as many halve the error."""
        import numpy as np

        values, errors = self._solver.solve(
            _exactly(b, "float64", "b"),
            unknowns=unknowns,
            walks=walks,
            seed=seed,
            max_steps=max_steps,
        )
        return WalkSolution(np.array(values), np.array(errors))
