"""Remembers where sources were made, so that diagnostics can name lines of Python files.

The source itself stays as it is. So moving it within its file neither misses the cache nor puts a
path into a bundle.
"""

from __future__ import annotations

import sys
from collections import OrderedDict
from os import PathLike
from types import FrameType
from typing import TYPE_CHECKING, NamedTuple

from ._core import Source

if TYPE_CHECKING:
    from ._diagnostics import Diagnostic
    from ._literals import Place

_CALLERS = 4
_MOST_REMEMBERED = 256


class Origin(NamedTuple):
    name: str
    text: str
    callers: tuple[tuple[str, int], ...]


# A kernel's fault comes long after its compile, with no more than the source's name and line.
_recent: OrderedDict[tuple[str, str], Origin] = OrderedDict()


def note(name: str, text: str) -> Origin:
    callers: list[tuple[str, int]] = []
    frame: FrameType | None = sys._getframe().f_back
    while frame is not None and len(callers) < _CALLERS:
        callers.append((frame.f_code.co_filename, frame.f_lineno))
        frame = frame.f_back
    _recent.pop((name, text), None)
    _recent[name, text] = origin = Origin(name, text, tuple(callers))
    if len(_recent) > _MOST_REMEMBERED:
        _recent.popitem(last=False)
    return origin


def read_again(path: PathLike[str]) -> Source:
    """For pickle, which cannot name a static method of the extension."""
    return Source.file(path)


def _place_of(name: str, line: int, shown: str, known: Origin | None) -> Place | None:
    origins = [known] if known and known.name == name else list(_recent.values())
    origins = [one for one in origins if one.name == name]
    if not origins or line < 1:
        return None
    from ._literals import find_line, line_of

    # The engine shortens a long line.
    origins = [one for one in origins if shown.strip(" \t.") in line_of(one.text, line)]
    places = {find_line(one, line) for one in origins}
    return places.pop() if len(places) == 1 else None


def _relocate_note(text: str, known: Origin | None) -> str:
    head, colon, rest = text.partition(": ")
    name, _, line = head.rpartition(":")
    place = _place_of(name, int(line), "", known) if colon and line.isdecimal() else None
    return f"{place.file}:{place.line}: {rest}" if place else text


def relocate(diagnostic: Diagnostic, known: Origin | None) -> Diagnostic:
    """Leaves a place as it is unless exactly one line of Python can be meant."""
    notes = tuple(_relocate_note(text, known) for text in diagnostic.notes)
    compiled = diagnostic.source_line
    place = _place_of(diagnostic.file, diagnostic.line, compiled, known)
    if place is None:
        return diagnostic._replace(notes=notes)
    start = place.text.find(compiled.strip())
    column = diagnostic.column + start - (len(compiled) - len(compiled.lstrip()))
    if start < 0:
        notes += (f"line {diagnostic.line} of {diagnostic.file} is: {compiled.strip()}",)
    return diagnostic._replace(
        file=place.file,
        line=place.line,
        column=max(column, 0) if start >= 0 and diagnostic.column > 0 else 0,
        source_line=place.text,
        notes=notes,
    )
