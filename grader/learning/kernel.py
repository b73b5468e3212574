"""The functions in a notebook's running kernel, as a file that a worker can load."""

import base64
import functools
import importlib
import io
import linecache
import marshal
import sys
from collections.abc import Iterable, Mapping
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

import cloudpickle

from grader.source import MAX_NOTEBOOK_BYTES, Source

_HEADING = "(a copy of your functions, and of the values that they use)"


class LiveSource(Source):
    """Its statements load a copy of the tasks. Its lines are their cells, to show in a failure."""

    def __init__(self, path: Path, tasks: Iterable[str], namespace: Mapping[str, Any]) -> None:
        self._namespace = namespace
        copyable, statements = {}, [f"__import__('sys').path += {_folders()!r}"]
        for name in (name for name in tasks if name in namespace):
            try:
                _Copier(path, namespace).copy(namespace[name])
                copyable[name] = namespace[name]
            except Exception as error:
                reason = f"{name} uses a value that cannot be copied out of the kernel: {error}"
                statements.append(f"{name} = exec({f'raise ValueError({reason!r})'!r})")
        copier = _Copier(path, namespace)
        if copyable:  # together, so that they share what they share in the kernel
            packed = base64.b64encode(copier.copy(list(copyable.values())))
            # Importing by name lets a course's list of libraries apply.
            imports = "".join(f"__import__({name!r}) and " for name in sorted(copier.packages))
            load = f"__import__('pickle').loads(__import__('base64').b64decode({packed!r}))"
            statements.append(f"[{', '.join(copyable)}] = {imports}{load}")
        super().__init__(path, _HEADING, *copier.cells.values())
        self.broken = []
        self.statements = [Source(path, text).statements[0] for text in statements]

    def place(self, line: int) -> str:
        return "the kernel's state" if line == 1 else f"line {self.cell_of(line)[1]} of its cell"

    def names_needed_by(self, names: Iterable[str]) -> set[str]:
        needed, pending = set[str](), list(names)
        while pending:
            if (name := pending.pop()) not in needed:
                needed.add(name)
                pending += _names(getattr(self._namespace.get(name), "__code__", None))
        return needed


class _Copier(cloudpickle.Pickler):  # type: ignore[misc]
    """Moves each function into the worker's module, and its lines into one file."""

    def __init__(self, path: Path, namespace: Mapping[str, Any]) -> None:
        self._buffer, self._file = io.BytesIO(), str(path.absolute())
        super().__init__(self._buffer)
        self.globals_ref[id(namespace)] = _WorkerGlobals()
        self.cells: dict[str, str] = {}
        self.packages: set[str] = set()

    def copy(self, value: Any) -> bytes:
        self.dump(value)
        if self._buffer.tell() > MAX_NOTEBOOK_BYTES:
            raise ValueError(f"it is over {MAX_NOTEBOOK_BYTES:,} bytes")
        return self._buffer.getvalue()

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, ModuleType):
            self.packages.add(value.__name__.partition(".")[0])
        if hasattr(type(value), "cache_info") and value.__module__ == "__main__":
            return functools.cache, (value.__wrapped__,)
        if isinstance(value, CodeType):
            return marshal.loads, (marshal.dumps(self._moved(value)),)
        return super().reducer_override(value)

    def _moved(self, code: CodeType) -> CodeType:
        cell, text = code.co_filename, "".join(linecache.getlines(code.co_filename))
        if not text or Path(cell).exists():  # a library's own code, such as a decorator's
            return code
        self.cells.setdefault(cell, text)
        earlier = list(self.cells.values())[: list(self.cells).index(cell)]
        return code.replace(
            co_filename=self._file,
            co_firstlineno=code.co_firstlineno + 1 + sum(each.count("\n") + 1 for each in earlier),
            co_consts=tuple(
                self._moved(c) if isinstance(c, CodeType) else c for c in code.co_consts
            ),
        )


class _WorkerGlobals(dict[str, Any]):
    def __reduce__(self) -> tuple[Any, ...]:
        return vars, (_WorkerModule(),)


class _WorkerModule:
    def __reduce__(self) -> tuple[Any, ...]:
        return importlib.import_module, ("submission",)


def _names(code: CodeType | None) -> list[str]:
    if not isinstance(code, CodeType):
        return []
    return [*code.co_names, *(name for inner in code.co_consts for name in _names(inner))]


def _folders() -> list[str]:
    """Where the kernel looks for modules, and where it has found any."""
    files = (vars(each).get("__file__") for name, each in [*sys.modules.items()] if "." not in name)
    found = (Path(file).parent for file in files if file and Path(file).stem != "__init__")
    return list(dict.fromkeys(str(folder.absolute()) for folder in (*map(Path, sys.path), *found)))
