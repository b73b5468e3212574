"""The functions in a notebook's running kernel, as a file that a worker can load."""

import base64
import inspect
import sys
from collections.abc import Iterable, Mapping
from pathlib import Path
from types import FunctionType, ModuleType
from typing import Any

import cloudpickle

from grader.notebook import as_python
from grader.source import MAX_NOTEBOOK_BYTES, Source


class LiveSource(Source):
    """One cell for each task, and for each function, module and value that the tasks use."""

    def __init__(self, path: Path, tasks: Iterable[str], namespace: Mapping[str, Any]) -> None:
        cells: dict[str, str] = {}
        seen = set[str]()

        def add(name: str) -> None:
            if name in namespace and name not in seen:
                seen.add(name)
                text = _definition(name, namespace[name])
                uses = (used for each in Source(path, text).statements for used in each.uses)
                for used in sorted(uses) if text.startswith("def ") else ():
                    add(used)
                cells[name] = text  # after what it uses, which its defaults may need

        for task in tasks:
            add(task)
        self._names = list(cells)
        super().__init__(path, *cells.values())

    def place(self, line: int) -> str:
        cell, within = self.cell_of(line)
        return f"line {within} of {self._names[cell - 1]}"


def _definition(name: str, value: Any) -> str:
    if isinstance(value, ModuleType):
        # `import scipy.stats` binds only `scipy`, which then loads its parts as they are used.
        parts = [each for each in ("matplotlib.pyplot", "iminuit.cost") if each in sys.modules]
        also = [each for each in parts if each.partition(".")[0] == value.__name__ == name]
        return "\n".join(
            [*(f"import {each}" for each in also), f"import {value.__name__} as {name}"]
        )
    if isinstance(value, FunctionType) and value.__module__ == "__main__" and not value.__closure__:
        try:
            text = as_python(inspect.getsource(value))
        except OSError:
            text = ""
        if text.startswith(f"def {value.__name__}("):
            return text if value.__name__ == name else f"{text}\n{name} = {value.__name__}"
    try:
        packed = cloudpickle.dumps(value)
    except Exception:
        return _refusal(name, "it cannot be copied out of the kernel")
    if len(packed) > MAX_NOTEBOOK_BYTES:
        return _refusal(name, f"it is over {MAX_NOTEBOOK_BYTES:,} bytes")
    loads, decode = "__import__('pickle').loads", "__import__('base64').b64decode"
    return f"{name} = {loads}({decode}(\n{base64.b64encode(packed)!r}))"


def _refusal(name: str, reason: str) -> str:
    """A definition that fails, so that a task which needs it says why."""
    return f"{name} = exec({f'raise ValueError({reason!r})'!r})"
