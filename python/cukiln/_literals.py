"""Finds the line of Python at which a line of a source was written."""

from __future__ import annotations

import ast
import difflib
import functools
import linecache
import re
import sys
import warnings
from collections.abc import Iterator
from typing import NamedTuple

from ._origins import Origin

_QUOTES = re.compile(r"""^\s*[rfuRFU]{0,2}("{3}|'{3}|"|')|(\\n)?("{3}|'{3}|"|')\s*$""")


class Place(NamedTuple):
    file: str
    line: int
    text: str


class _Literal(NamedTuple):
    first_line: int
    value: str | None  # None for an f-string.
    lines: list[str]


def line_of(text: str, line: int) -> str:
    return "".join(text.split("\n")[line - 1 : line])


def _essence(line: str) -> str:
    """What is left of a line through escapes, `format` and `dedent`."""
    return re.sub(r"[\s\\]+", "", line).replace("{{", "{").replace("}}", "}")


@functools.lru_cache(maxsize=8)
def _literals_in(code: str) -> list[_Literal]:
    try:
        with warnings.catch_warnings():  # Python has warned of its escapes once already.
            warnings.simplefilter("ignore")
            nodes: list[ast.AST] = [ast.parse(code)]
    except (SyntaxError, ValueError):  # It has been edited since.
        return []
    lines = [line.encode() for line in code.split("\n")]
    literals = []
    while nodes:
        node = nodes.pop()
        value = node.value if isinstance(node, ast.Constant) else None
        if not isinstance(node, ast.expr) or not (
            isinstance(value, str) or isinstance(node, ast.JoinedStr)
        ):
            nodes.extend(ast.iter_child_nodes(node))
            continue
        own = lines[node.lineno - 1 : node.end_lineno]
        own[-1] = own[-1][: node.end_col_offset]
        own[0] = own[0][node.col_offset :]
        essences = [_essence(_QUOTES.sub("", line.decode())) for line in own]
        literals.append(_Literal(node.lineno, value if isinstance(value, str) else None, essences))
    return literals


def _match(literal: _Literal, text: str, wanted: list[str], index: int) -> tuple[int, int] | None:
    """How well the literal fits the source, and which of its lines the source's `index` is."""
    is_same = literal.value == text
    if is_same and len(literal.lines) == 1:
        return sys.maxsize, 0
    written = [line for line in literal.lines if line]
    if not is_same and 2 * len(set(written) & set(wanted)) < len(set(written)):
        return None
    blocks = difflib.SequenceMatcher(None, wanted, literal.lines, autojunk=False).get_opcodes()
    score = sum(len(x) for tag, a, b, _, _ in blocks if tag == "equal" for x in wanted[a:b])
    for _, start, end, their_start, their_end in blocks:
        if start <= index < end and end - start == their_end - their_start:
            offset = their_start + index - start
            line = difflib.SequenceMatcher(None, wanted[index], literal.lines[offset])
            if is_same or line.ratio() > 0.6:  # Values may have been formatted into it.
                return (sys.maxsize if is_same else score), offset
    return None


def _files_to_search(origin: Origin) -> Iterator[tuple[str, int]]:
    """Each with the line that the text is likely to be just above."""
    yield from origin.callers
    for module in list(sys.modules.values()):
        names = dict(vars(module)) if type(module) is type(sys) else {}
        if any(value is origin.text for value in names.values()) and names.get("__file__"):
            yield names["__file__"], sys.maxsize
    for cell in reversed(list(linecache.cache)):
        if isinstance(cell, str) and ("ipykernel_" in cell or cell.startswith("<ipython-input")):
            yield cell, sys.maxsize


@functools.lru_cache(maxsize=256)
def find_line(origin: Origin, line: int) -> Place | None:
    wanted = [_essence(one) for one in origin.text.split("\n")]
    best: tuple[int, Place | None] = (0, None)
    for file, call in _files_to_search(origin):
        lines = linecache.getlines(file)
        by_nearness = sorted(
            _literals_in("".join(lines)),
            key=lambda one: (one.first_line > call + 1, abs(call - one.first_line)),  # noqa: B023
        )
        for literal in by_nearness:
            match = _match(literal, origin.text, wanted, line - 1)
            if match is not None and match[0] > best[0]:
                number = literal.first_line + match[1]
                best = (match[0], Place(file, number, lines[number - 1].rstrip("\n")))
        if best[0] == sys.maxsize:
            break
    return best[1]
