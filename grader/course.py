"""The exercises of a course, found as files: the engine knows no topic by name."""

import ast
import difflib
import importlib.util
import sys
import tomllib
from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property
from importlib.resources import files
from pathlib import Path
from typing import TYPE_CHECKING

from grader.errors import GraderError, InputError

if TYPE_CHECKING:
    from grader.checks import Exercise

PLACEHOLDER = "# YOUR CODE HERE"


@dataclass(frozen=True)
class Entry:
    """One exercise. Its title and tasks are read from the stub, so listing needs no numpy."""

    name: str
    topic: Path
    stub: Path
    solution: Path

    @property
    def title(self) -> str:
        return self._outline[0]

    @property
    def parameters(self) -> dict[str, list[str]]:
        """The tasks in order, each with the names of its parameters."""
        return self._outline[1]

    @cached_property
    def _outline(self) -> tuple[str, dict[str, list[str]]]:
        text = self.stub.read_text(encoding="utf-8")
        module, lines = ast.parse(text), text.split("\n")
        tasks = {
            node.name: [parameter.arg for parameter in node.args.args]
            for node in module.body
            if isinstance(node, ast.FunctionDef)
            and any(PLACEHOLDER in line for line in lines[node.lineno : node.end_lineno])
        }
        return (ast.get_docstring(module) or self.name).splitlines()[0].rstrip("."), tasks

    def load(self, *, remember: bool = False) -> "Exercise":
        """Run the topic file. `remember` pays when many submissions are graded on one seed."""
        import cloudpickle

        spec = importlib.util.spec_from_file_location(f"_topic_{self.topic.stem}", self.topic)
        assert spec
        assert spec.loader
        topic = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(topic)
        # Functions handed to a student travel by value, since a worker may import neither of these.
        for module in filter(None, (topic, sys.modules.get("reference"))):
            cloudpickle.register_pickle_by_value(module)
        if remember:
            from grader.memo import remember_reference

            remember_reference(topic)
        exercise: Exercise = topic.exercise
        if [task.name for task in exercise.tasks] != list(self.parameters):
            raise GraderError(f"The tasks of {self.topic} are not those of {self.stub}.")
        return exercise

    def task_named(self, name: str) -> str:
        if name not in self.parameters:
            raise InputError(no_such(f"task in {self.name} called", name, self.parameters))
        return name


class Course:
    def __init__(self, topics: Path, stubs: Path, solutions: Path) -> None:
        self.settings = tomllib.loads((topics / "course.toml").read_text(encoding="utf-8"))
        found = {exercise_name(path.stem): path for path in sorted(topics.glob("[!_]*.py"))}
        self.entries = {
            name: Entry(name, found[name], stubs / found[name].name, solutions / found[name].name)
            for name in (*self.settings["order"], *found)
            if name in found
        }

    @classmethod
    def built_in(cls) -> "Course":
        packages = ("grader.topics", "grader._exercises", "grader._solutions")
        return cls(*(Path(str(files(package))) for package in packages))

    def entry(self, name: str) -> Entry:
        if exercise_name(name) not in self.entries:
            raise InputError(no_such("exercise called", name, self.entries))
        return self.entries[exercise_name(name)]


def exercise_name(spelling: str) -> str:
    return spelling.lower().replace("_", "-").replace(" ", "-")


def no_such(kind: str, name: str, known: Collection[str]) -> str:
    """Say that a name is unknown, and suggest the nearest one."""
    typed = Path(name).stem.lower()
    spelt = {other.lower(): other for other in known}
    starting = [other for other in spelt if typed and other.startswith(typed)]
    nearest = starting or difflib.get_close_matches(typed, spelt, n=1, cutoff=0.5)
    choices = ", ".join(known) if len(known) <= 30 else f"{len(known)} others"
    hint = f"Did you mean {spelt[nearest[0]]!r}?" if nearest else f"Choose from: {choices}."
    return f"There is no {kind} {name!r}. {hint}"
