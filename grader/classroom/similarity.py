"""Finds close copies, task by task. Names, comments, layout and the stub play no part."""

import ast
import base64
import builtins
import zlib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np
import scipy

from grader.course import Entry
from grader.source import Source

# Shorter answers, such as a formula in three lines, are alike without any copying.
MIN_TOKENS = 70
RUN_LENGTH = 6
MIN_OVERLAP = 0.8

SOLUTION = ""  # stands among the students' names, none of which is empty


@dataclass(frozen=True)
class Flag:
    exercise: str
    tasks: list[str]
    students: list[str]
    of_solution: bool


def fingerprints(source: Source, entry: Entry) -> dict[str, str]:
    """For each task that is long enough, the hashes of all runs of tokens in its body."""
    prints = {}
    for node in (statement.node for statement in source.statements):
        if isinstance(node, ast.FunctionDef) and node.name in entry.parameters:
            tokens = list(_tokens(node.body))
            runs = (tokens[i : i + RUN_LENGTH] for i in range(len(tokens) - RUN_LENGTH + 1))
            hashes = sorted({zlib.crc32(" ".join(run).encode()) for run in runs})
            if len(tokens) >= MIN_TOKENS:
                prints[node.name] = base64.b64encode(np.array(hashes, "<u4").tobytes()).decode()
    return prints


def flags(entry: Entry, students: Mapping[str, Mapping[str, str]]) -> list[Flag]:
    """`students` maps each name to its fingerprints."""
    everyone = {SOLUTION: fingerprints(Source.read(entry.solution), entry), **students}
    tasks_by_group: dict[tuple[str, ...], list[str]] = {}
    for task in entry.parameters:
        for group in _groups({name: each[task] for name, each in everyone.items() if task in each}):
            tasks_by_group.setdefault(group, []).append(task)
    return [
        Flag(entry.name, tasks, [name for name in group if name != SOLUTION], SOLUTION in group)
        for group, tasks in tasks_by_group.items()
    ]


def _groups(prints: Mapping[str, str]) -> Iterator[tuple[str, ...]]:
    """Sets of answers that are joined by pairs which share most of their runs."""
    distinct = {text: index for index, text in enumerate(dict.fromkeys(prints.values()))}
    if len(prints) < 2:
        return
    runs = [np.frombuffer(base64.b64decode(text), "<u4") for text in distinct]
    sizes = np.array([len(each) for each in runs])
    _, columns = np.unique(np.concatenate(runs), return_inverse=True)
    has = scipy.sparse.csr_array((np.ones(len(columns)), columns, np.r_[0, sizes.cumsum()]))
    close = []
    for start in range(0, len(runs), 200):  # in blocks, to bound the memory
        shared = (has[start : start + 200] @ has.T).toarray()
        overlap = shared / (sizes[start : start + 200, None] + sizes - shared)
        close.append(scipy.sparse.csr_array(overlap >= MIN_OVERLAP))
    _, labels = scipy.sparse.csgraph.connected_components(scipy.sparse.vstack(close))
    groups: dict[int, list[str]] = {}
    for name, text in prints.items():
        groups.setdefault(labels[distinct[text]], []).append(name)
    yield from (tuple(group) for group in groups.values() if len(group) > 1)


def _tokens(body: list[ast.stmt]) -> Iterator[str]:
    pending: list[ast.AST] = [*reversed(body)]
    while pending:
        node = pending.pop()
        if isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant):  # a docstring
            continue
        if isinstance(node, ast.AnnAssign) and node.value:
            node = ast.Assign([node.target], node.value)
        if isinstance(node, ast.Name):
            yield node.id if hasattr(builtins, node.id) else "name"
        elif isinstance(node, ast.Attribute):
            yield node.attr
        elif isinstance(node, ast.Constant):
            yield f"{node.value:g}" if isinstance(node.value, float) else _constant(node.value)
        elif not isinstance(node, ast.expr_context):
            yield type(node).__name__
        annotations = (getattr(node, "annotation", None), getattr(node, "returns", None))
        pending += reversed(
            [each for each in ast.iter_child_nodes(node) if each not in annotations]
        )


def _constant(value: object) -> str:
    return str(value) if isinstance(value, int) and abs(value) < 10**6 else type(value).__name__
