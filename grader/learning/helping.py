"""Hints, one at a time, and worked answers."""

import ast
from collections.abc import Sequence

from grader import stubs
from grader.course import Entry
from grader.learning.progress import Progress


def next_hints(entry: Entry, task: str, hints: Sequence[str], progress: Progress) -> list[str]:
    """The hints that were shown before, and one more."""
    state = progress.state(entry.name, task)
    state.hints = min(state.hints + 1, len(hints))
    progress.save()
    return [f"Hint {n} of {len(hints)}: {hint}" for n, hint in enumerate(hints[: state.hints], 1)]


def worked_answer(entry: Entry, task: str) -> str:
    """The solution's function, without the statement that the student has already."""
    text = stubs.functions(stubs.read_text(entry.solution))[task]
    return stubs.without_markers(without_docstring(text))


def without_docstring(function: str) -> str:
    lines, (node,) = function.split("\n"), ast.parse(function).body
    assert isinstance(node, ast.FunctionDef)
    if ast.get_docstring(node):
        start, end = node.body[0].lineno - 1, node.body[0].end_lineno or 0
        del lines[start : end + (lines[end : end + 1] == [""])]
    return "\n".join(lines)
