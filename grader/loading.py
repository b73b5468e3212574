"""Runs a topic file, and decides what its imports of the answers stand for."""

import builtins
import importlib.util
import sys
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, Any

import cloudpickle

from grader.checks import Exercise
from grader.errors import GraderError
from grader.stubs import read_text

if TYPE_CHECKING:
    from grader.tape import Tape

ANSWER_PACKAGES = ("reference", "solutions")


def load_topic(path: Path, solutions: Path, *, remember: bool, tape: "Tape | None") -> Exercise:
    """`from solutions import NAME` finds a course's own solution, which is no installed package."""

    def import_answers(name: str, members: Any) -> Any:
        if name.startswith("reference"):
            module = builtins.__import__(name, fromlist=members)
            cloudpickle.register_pickle_by_value(sys.modules["reference"])
            return module
        if name != "solutions":
            return _run(solutions / f"{name.partition('.')[2]}.py", "_solution_")
        package = ModuleType(name)
        for member in members:
            setattr(package, member, _run(solutions / f"{member}.py", "_solution_"))
        return package

    def importing(
        name: str, globals: Any = None, locals: Any = None, fromlist: Any = (), level: int = 0
    ) -> Any:
        if name.partition(".")[0] not in ANSWER_PACKAGES:
            return builtins.__import__(name, globals, locals, fromlist, level)
        if not fromlist:
            raise GraderError(f"{path}: write `from {name} import …`, not `import {name}`.")
        if tape:
            return tape.module(name, lambda: import_answers(name, fromlist))
        return import_answers(name, fromlist)

    topic = _run(path, "_topic_", {"__builtins__": vars(builtins) | {"__import__": importing}})
    exercise = getattr(topic, "exercise", None)
    if not isinstance(exercise, Exercise):
        raise GraderError(f"{path} must define `exercise`.")
    if tape:
        exercise.cue = tape.cue
    elif remember:
        from grader.memo import remember_reference

        remember_reference(topic)
    return exercise


def _run(path: Path, prefix: str, namespace: dict[str, Any] | None = None) -> ModuleType:
    if not path.is_file():
        raise GraderError(f"There is no {path}.")
    spec = importlib.util.spec_from_file_location(prefix + path.stem, path)
    assert spec
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    vars(module).update(namespace or {})
    # An author's file is compiled afresh: a cache misses an edit made within the same second.
    is_installed = path.is_relative_to(Path(__file__).parent)
    code = spec.loader.get_code(spec.name) if is_installed else None  # type: ignore[union-attr]
    exec(code or compile(read_text(path), path, "exec"), vars(module))
    # Functions handed to a student travel by value, since a worker may not import this file.
    cloudpickle.register_pickle_by_value(module)
    return module
