"""Errors, warnings and the log."""

from __future__ import annotations

import sys
import warnings
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from . import _core

if TYPE_CHECKING:
    from ._origins import Origin


class Diagnostic(NamedTuple):
    """One problem: its cause, its place and its fix. Lines and columns count from 1."""

    severity: Literal["error", "warning"]
    code: str
    message: str
    file: str
    line: int
    column: int
    notes: tuple[str, ...]
    fix: str
    source_line: str

    def text(self, color: bool = False) -> str:
        """As a compiler would print it."""
        return _core._to_text(self.severity == "error", *self[1:], color).rstrip("\n")

    def __str__(self) -> str:
        return self.text()

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        printer.text(self.text(color=True))


class Error(Exception):
    """What every failure of cukiln's raises.

    `diagnostics` has the errors and then the warnings, and is never empty. `log` is the unedited
    output of the compiler, the linker or the driver.
    """

    __module__ = "cukiln"

    def __init__(self, diagnostics: Sequence[Diagnostic], log: str = "") -> None:
        super().__init__(diagnostics, log)
        self.diagnostics = list(diagnostics)
        self.log = log

    @property
    def code(self) -> str:
        """That of the first diagnostic, such as 'invalid-argument'."""
        return self.diagnostics[0].code

    def __str__(self) -> str:
        return "\n".join(map(str, self.diagnostics))

    def _render_traceback_(self) -> list[str]:
        """IPython shows this: the calls in brief, then the diagnostics in color."""
        import traceback

        frames = traceback.extract_tb(self.__traceback__)
        calls = traceback.format_list([one for one in frames if "IPython" not in one.filename])
        texts = [one.text(color=True) for one in self.diagnostics]
        return [*(call.rstrip("\n") for call in calls), "cukiln.Error:", *texts]


class KernelWarning(UserWarning):
    """A warning from a compile, a reload or tuning. Its argument is the `Diagnostic`."""

    __module__ = "cukiln"


class Unusable(Exception):
    """`problem` completes a sentence that begins with a value's name, which the caller knows."""

    def __init__(self, problem: str, fix: str) -> None:
        super().__init__(problem, fix)
        self.problem = problem
        self.fix = fix


def refusal(message: str, fix: str) -> Error:
    return Error([Diagnostic("error", "invalid-argument", message, "", 0, 0, (), fix, "")])


# The engine words its fixes for C++.
_PYTHON_WORDS = {
    r"view\.as<std::byte>\(\)": "cukiln.Untyped(array)",
    r"a Buffer, a View, a device pointer or nullptr": "an array, an Engine.view, or None",
    r"cukiln::threads\(n\), or \{.*\}": "threads=n, or grid= and block=",
    r"\.block = ": "block=",
    r"EngineOptions::reload\.enabled": "reload=True",
    r"Swizzle::bytes_": "swizzle=",
    r"\bWorkerOptions::(\w+)": r"workers['\1']",
    r"\bCacheOptions::(\w+)": r"cache['\1']",
    r"\b(?:\w*Options|Launch)::(\w+)": r"\1=",
    r"\b(Compiler|Engine|Error|Graph|Module|Texture)::(\w+)": r"\1.\2",
}


def from_engine(fields: tuple[Any, ...], origin: Origin | None) -> Diagnostic:
    import re

    from ._origins import relocate

    diagnostic = Diagnostic(*fields)
    fix = diagnostic.fix
    for pattern, words in _PYTHON_WORDS.items():
        fix = re.sub(pattern, words, fix)
    return relocate(diagnostic._replace(fix=fix), origin)


def warn(diagnostics: Sequence[Diagnostic], stacklevel: int = 2) -> None:
    for diagnostic in diagnostics:
        warnings.warn(KernelWarning(diagnostic), stacklevel=stacklevel)


def warn_of_reload(reload: _core.Reload) -> None:
    for diagnostic in reload.diagnostics:  # With no registry, a mistake is shown at each save.
        warnings.warn_explicit(KernelWarning(diagnostic), KernelWarning, reload.source, 0)


def log(level: int, message: str) -> None:
    # Nobody can be listening before that import, which is slow.
    if hasattr(logging := sys.modules.get("logging"), "NullHandler") and logging is not None:
        logger = logging.getLogger("cukiln")
        if not logger.handlers:  # Or `logging` would print the warnings, which come as such too.
            logger.addHandler(logging.NullHandler())
        logger.log(level, "%s", message)
