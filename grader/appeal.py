"""A student's failing calls, in a file that they can replay at home without the class's seed.

The file is a pickle, since the calls hold functions. Those travel as source, since bytecode would
not run under another version of Python.
"""

import ast
import io
import linecache
import pickle
from dataclasses import dataclass
from pathlib import Path
from types import CodeType
from typing import Any

import cloudpickle

from grader.errors import InputError
from grader.results import Failure

_HEADER = b"statgrade appeal 1\n"


@dataclass(frozen=True)
class Case:
    """One task that did not pass. Its `failure` holds the calls."""

    exercise: str
    failure: Failure
    top_level_seed: int
    forbid: list[str]
    seconds: float
    libraries: list[str] | None


def pack(cases: list[Case]) -> bytes:
    buffer = io.BytesIO()
    _BySource(buffer).dump(cases)
    return _HEADER + buffer.getvalue()


def read(path: Path) -> list[Case]:
    try:
        with path.open("rb") as file:
            if file.read(len(_HEADER)) != _HEADER:
                raise InputError(f"{path} is not a file of calls from `grade class --appeal`.")
            cases: list[Case] = pickle.load(file)
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}.") from error
    except (pickle.UnpicklingError, EOFError) as error:
        raise InputError(f"{path} is damaged: {error}.") from error
    return cases


class _BySource(cloudpickle.Pickler):  # type: ignore[misc]
    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, CodeType):
            return compiled, (_source(value), value.co_freevars)
        return super().reducer_override(value)


def _source(code: CodeType) -> str:
    """The smallest function or lambda that starts on the code's line and holds all its parts."""
    spans = [
        ((line, start), (last, end))
        for line, last, start, end in code.co_positions()
        if line and last and start is not None and end and (line, start) != (last, end)
    ]
    nodes = [
        node
        for node in ast.walk(ast.parse("".join(linecache.getlines(code.co_filename))))
        if isinstance(node, ast.FunctionDef | ast.Lambda)
        and getattr(node, "name", "<lambda>") == code.co_name
        and min(each.lineno for each in (node, *getattr(node, "decorator_list", ())))
        == code.co_firstlineno
    ]

    def holds(node: ast.FunctionDef | ast.Lambda) -> int:
        first, last = (node.lineno, node.col_offset), (node.end_lineno, node.end_col_offset)
        return sum(first <= start and end <= last for start, end in spans)

    if not nodes:  # generated, such as a dataclass's __init__, which is not needed again
        return "lambda *args, **kwargs: NotImplemented"
    node = max(reversed(nodes), key=holds)
    # These are evaluated outside the code, and travel with the function.
    node.args.defaults, node.args.kw_defaults = [], [None] * len(node.args.kwonlyargs)
    if isinstance(node, ast.FunctionDef):
        node.decorator_list = []
    return ast.unparse(node)


def compiled(source: str, free_variables: tuple[str, ...]) -> CodeType:
    """Inside a function that has the same variables, so that the closure fits."""
    outer = ast.parse(f"def outer({', '.join(free_variables)}): pass")
    (function,), (inner,) = outer.body, ast.parse(source).body
    assert isinstance(function, ast.FunctionDef)
    function.body = [inner]
    if isinstance(inner, ast.FunctionDef) and inner.name not in free_variables:
        function.body.insert(0, ast.Global([inner.name], lineno=1, col_offset=0))
    code = compile(outer, "<a check>", "exec")
    for _ in range(2):
        code = [each for each in code.co_consts if isinstance(each, CodeType)][-1]
    return code
