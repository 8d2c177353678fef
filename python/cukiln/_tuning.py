"""Specializing and tuning."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from . import _core
from ._diagnostics import Diagnostic, warn

if TYPE_CHECKING:
    from typing_extensions import Unpack

    from .typing import Candidate, Launch, TuneOptions

_SECONDS_BEFORE_BAR = 2


class Trial(NamedTuple):
    """What became of a candidate: the median of its launches, or why it was rejected."""

    candidate: Candidate
    microseconds: float
    diagnostics: list[Diagnostic]


class Tuning(NamedTuple):
    """The winner, to be called as `tuning.kernel(*tuning.arguments, **tuning.launch)`."""

    best: Candidate
    kernel: _core.Kernel
    launch: Launch
    arguments: Sequence[Any]
    ranking: list[Trial]
    rejected: list[Trial]
    untried: int
    file: str
    from_file: bool
    warnings: list[Diagnostic]


def instance(name: str, *arguments: Any) -> str:
    """A kernel template with its arguments: `instance("blur", x.dtype, 3)` is 'blur<float, 3>'."""
    return f"{name}<{', '.join(map(_core._spell, arguments))}>"


def combinations(
    choices: Mapping[str, Iterable[Any]], constraint: Callable[[Candidate], object] | None = None
) -> list[Candidate]:
    """Every combination of the macros' values that meets the constraint."""
    values = {name: list(one) for name, one in choices.items()}

    def candidate(positions: list[int]) -> Candidate:
        return {name: values[name][i] for name, i in zip(values, positions, strict=True)}

    def is_wanted(positions: list[int]) -> bool:
        return constraint is None or bool(constraint(candidate(positions)))

    counts = [len(one) for one in values.values()]
    return [candidate(positions) for positions in _core._combine(list(values), counts, is_wanted)]


def needs_types(arguments: Sequence[Any]) -> bool:
    """Whether one of them can be converted only if its parameter is known."""
    from ._arrays import Kind, kind_of

    def is_of_vectors(shape: Sequence[int]) -> bool:
        return len(shape) > 1 and 1 < shape[-1] <= 4

    return any(
        kind_of(type(one), False) == Kind.MEMBERS or is_of_vectors(getattr(one, "shape", ()))
        for one in arguments
    )


def tune(
    engine: _core.Engine,
    source: _core.Source,
    kernel: str,
    *,
    candidates: Iterable[Candidate],
    launch: Callable[[Candidate], Launch],
    arguments: Sequence[Any] | Callable[[Candidate], Sequence[Any]],
    progress: Callable[[Trial], object] | bool = True,
    **options: Unpack[TuneOptions],
) -> Tuning:
    """Finds the fastest candidate whose output is right, unless the tuning file knows it already.

    A candidate is a dict of macros, and `launch` gives the keywords of its launch. The arrays are
    as they were afterwards. Long tuning shows a bar in a terminal or a notebook, unless `progress`
    is False, or a function to call after each candidate.
    """
    candidates = list(candidates)
    is_watched = "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())
    bar = None
    if progress is True and is_watched:
        from tqdm import tqdm

        bar = tqdm(
            desc=f"tuning {kernel}",
            total=len(candidates),
            delay=_SECONDS_BEFORE_BAR,
            unit="candidate",
        )
    report = progress if callable(progress) else lambda _: bar is not None and bar.update()
    given = {"candidates": candidates, "launch": launch, "arguments": arguments, "progress": report}
    try:
        found = _core._tune(engine, source, kernel, {**given, **options})
    finally:
        if bar is not None:
            bar.close()
    warn(found["warnings"], stacklevel=3)
    best = found["best"]
    return Tuning(
        launch=launch(best),
        arguments=arguments(best) if callable(arguments) else arguments,
        **found,
    )
