"""A student's file inside a worker: runs its statements and calls its functions."""

import linecache
import marshal
import os
import random
import sys
import traceback
import warnings
from itertools import chain
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np
import numpy.random.bit_generator

from grader.worker import files, guards, habits
from grader.worker.console import Console
from grader.worker.plain import Flattener
from grader.worker.refusal import Refusal
from grader.worker.wire import RNG

Reply = dict[str, Any]

_MUTABLE = (np.ndarray, list)


class Session:
    """Each public method answers the request of the same name."""

    def __init__(self, log: int) -> None:
        self._console = Console(log)
        self._module = ModuleType("submission")
        self._path = self._folder = Path()

    def arm(self, scratch: str, readable: list[str], listable: list[str], memory: int) -> Reply:
        """In the warm process: build the confinement that its forks will enter."""
        from grader.worker.confinement import Confinement

        self._confinement = Confinement(scratch, readable, listable, memory)
        return {"missing": self._confinement.missing}

    def confine(self) -> Reply:
        self._confinement.enter()
        return {}

    def begin(self, path: str, text: str, seed: int, libraries: list[str] | None) -> Reply:
        self._path, self._module = Path(path), script_module(Path(path), text)
        self._folder = self._path.parent
        warnings.simplefilter("ignore")
        self._console.install()
        files.refuse_damage()
        guards.hide_answers()
        habits.tolerate()
        if libraries is not None:
            guards.allow_only(libraries, self._path.parent, self._is_students)
        seed_everything(seed)
        return {}

    def run(self, statement: bytes) -> Reply:
        try:
            exec(marshal.loads(statement), vars(self._module))
        except BaseException as error:
            return self._mishap(error)
        return {}

    def prepare(self, function: str, forbidden: list[str]) -> Reply:
        namespace = vars(self._module)
        for name in forbidden:
            # This file counts too, since a task's name may be bound to the forbidden call itself.
            guards.forbid(name, namespace, lambda file: file == __file__ or self._is_students(file))
        return {"defined": callable(namespace.get(function))}

    def call(self, function: str, calls: list[tuple[Any, ...]], seed: int) -> Reply:
        rng = seed_everything(seed)
        unused = rng.bit_generator.state
        self._console.take()
        flattener, values = Flattener(), list[Any]()
        try:
            target = getattr(self._module, function)
            can_change = any(issubclass(kind, _MUTABLE) for kind in set(map(type, chain(*calls))))
            for arguments in calls:
                before = can_change and _snapshot(arguments)
                value = target(*[rng if argument is RNG else argument for argument in arguments])
                if before and before != (after := _snapshot(arguments)):
                    changed = next(index for index in before if before[index] != after[index])
                    raise Refusal("changed", str(changed))
                values.append(flattener.plain(value))
        except BaseException as error:
            return {**self._mishap(error), "index": len(values), "printed": self._console.take()}
        used_rng = rng.bit_generator.state != unused
        if pyplot := sys.modules.get("matplotlib.pyplot"):
            pyplot.close("all")  # or a later call would draw into this one's figure
        return {"values": values, "used_rng": used_rng, "printed": self._console.take()}

    def _is_students(self, filename: str) -> bool:
        """The file itself, or a helper module beside it that is not an installed library."""
        folder = self._folder
        return filename == str(self._path) or (
            filename.startswith(str(folder))  # far quicker, and asked of every loaded module
            and Path(filename).is_relative_to(folder)
            and not {"site-packages", "lib", "Lib", "grader"}
            & set(Path(filename).relative_to(folder).parts)
        )

    def _mishap(self, error: BaseException) -> Reply:
        places = [
            (frame.f_code.co_filename, line or 0, frame.f_code.co_name)
            for frame, line in traceback.walk_tb(error.__traceback__)
        ]
        frames = [
            [Path(file).name, line, function, linecache.getline(file, line).strip()[:200]]
            for file, line, function in dict.fromkeys(places)  # recursion repeats its frames
            if self._is_students(file)
        ]
        if isinstance(error, Refusal):
            return {"cause": error.cause, "detail": error.detail, "frames": frames}
        kinds = (NotImplementedError, SystemExit, MemoryError, RecursionError, NameError)
        cause = next((kind.__name__ for kind in kinds if isinstance(error, kind)), "exception")
        try:
            detail = f"{type(error).__name__}: {error}".removesuffix(": ")
        except Exception:
            detail = type(error).__name__
        return {"cause": cause, "detail": detail[:600], "frames": frames}


def script_module(path: Path, text: str) -> ModuleType:
    """Set things up as `python FILE` would, except that `__name__` is not "__main__"."""
    module = sys.modules["submission"] = ModuleType("submission")
    module.__file__ = file = str(path)
    sys.argv = [file]
    if path.suffix.lower() == ".ipynb":
        vars(module)["display"] = lambda *objects, **options: None
    sys.path.insert(0, str(path.parent))
    os.chdir(path.parent)
    linecache.cache[file] = (len(text), None, [f"{line}\n" for line in text.split("\n")], file)
    return module


def seed_everything(seed: int) -> np.random.Generator:
    """Make a call repeat whichever source of random numbers it uses."""
    streams = random.Random(seed)
    random.seed(streams.getrandbits(128))
    np.random.seed([streams.getrandbits(32) for _ in range(4)])
    # This is where `default_rng()` gets its entropy when it is given no seed.
    vars(numpy.random.bit_generator)["randbits"] = streams.getrandbits
    return np.random.default_rng(streams.getrandbits(128))


def _snapshot(arguments: tuple[Any, ...]) -> dict[int, Any]:
    """The contents of the arguments that a function could change, by position."""
    return {
        index: (argument.shape, argument.tobytes())
        if isinstance(argument, np.ndarray)
        else (len(argument), _snapshot(tuple(argument)), [*map(id, argument)])
        for index, argument in enumerate(arguments)
        if isinstance(argument, _MUTABLE)
    }
