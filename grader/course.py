"""The exercises of a course, found as files: the engine knows no topic by name."""

import ast
import contextlib
import copy
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from importlib.resources import files
from pathlib import Path
from typing import TYPE_CHECKING

from grader import stubs
from grader.errors import GraderError, InputError
from grader.names import exercise_name, no_such
from grader.seeds import top_level_seed
from grader.settings import FILE_NAME, SECRET, Choices, Settings

if TYPE_CHECKING:
    from grader.checks import Exercise
    from grader.processes.launcher import Launcher
    from grader.source import Source
    from grader.student import Program
    from grader.tape import Tape


@dataclass(frozen=True, eq=False)
class Entry:
    """One exercise. Its title and tasks are read from the stub, so listing needs no numpy."""

    name: str
    topic: Path
    stub: Path
    solution: Path
    choices: Choices = field(default_factory=Choices)
    stored: Path | None = None
    """In a student edition, the folder of what the reference computed."""
    is_exam: bool = False
    """An exam is one file, which serves as both its topic and its stub."""

    @property
    def title(self) -> str:
        return self._outline[0]

    @cached_property
    def parameters(self) -> dict[str, list[str]]:
        """The course's tasks in order, each with the names of its parameters."""
        tasks, choices = self._outline[1], self.choices
        for name in (*(choices.tasks or ()), *choices.points, *choices.seconds):
            if name not in tasks:
                problem = no_such(f"task in {self.name} called", name, tasks)
                raise InputError(f"{FILE_NAME}: {problem}")
        return {name: tasks[name] for name in choices.tasks or tasks}

    @property
    def whole(self) -> "Entry":
        """The exercise as its author wrote it, whatever a course chooses."""
        return replace(self, choices=Choices())

    @property
    def formulas(self) -> Path:
        return self.topic.parent / "formulas" / f"{self.topic.stem}.toml"

    @property
    def compared_with(self) -> list[Path]:
        """The solutions that the topic imports, to serve as its reference."""
        names = []
        for node in ast.walk(ast.parse(stubs.read_text(self.topic))):
            if isinstance(node, ast.ImportFrom) and (node.module or "").startswith("solutions"):
                module = (node.module or "").partition(".")[2]
                names += [module] if module else [alias.name for alias in node.names]
        return [self.solution.with_name(f"{name}.py") for name in names]

    @property
    def stub_text(self) -> str:
        """The file that a student of this course starts from."""
        optional = self._outline[1].keys() - self.parameters.keys()
        return stubs.adapted(self._read_stub(), optional, self.choices.libraries)

    @cached_property
    def _outline(self) -> tuple[str, dict[str, list[str]]]:
        text = self._read_stub()
        module, lines = ast.parse(text), text.split("\n")
        tasks = {
            node.name: [parameter.arg for parameter in node.args.args]
            for node in module.body
            if isinstance(node, ast.FunctionDef)
            and any(stubs.PLACEHOLDER in line for line in lines[node.lineno : node.end_lineno])
        }
        if self.is_exam:
            tasks = {task.name: [] for task in self._run_topic().tasks}
        return (ast.get_docstring(module) or self.name).splitlines()[0].rstrip("."), tasks

    def _read_stub(self) -> str:
        if not self.stub.is_file():
            raise InputError(f"There is no {self.stub}. Run `grade verify --write-stubs`.")
        return stubs.read_text(self.stub)

    def load(self, *, remember: bool = False, tape: "Tape | None" = None) -> "Exercise":
        """Run the topic file. `remember` pays when one seed is graded many times."""
        if self.stored and tape is None:
            from grader.tape import Tape

            tape = Tape(self.stored)
        exercise = self._run_topic(remember, tape)
        names = [task.name for task in exercise.tasks]
        if names != list(self._outline[1]):
            raise GraderError(
                f"The tasks of {self.topic}, {names}, are not those of {self.stub}, "
                f"{[*self._outline[1]]}: the functions with SOLUTION markers, in order."
            )
        exercise.choose(list(self.parameters), self.choices.points, self.choices.seconds)
        return exercise

    def _run_topic(self, remember: bool = False, tape: "Tape | None" = None) -> "Exercise":
        from grader.loading import load_topic

        return load_topic(self.topic, self.solution.parent, remember=remember, tape=tape)

    @contextlib.contextmanager
    def started(self, source: "Source", launcher: "Launcher", seed: int) -> Iterator["Program"]:
        """A student's file, loaded in a worker."""
        from grader.submission import Submission

        tasks, libraries = list(self.parameters), self.choices.libraries
        with Submission(source, tasks, launcher, top_level_seed(seed), libraries) as submission:
            from grader.student import Program  # needs numpy, which can load in the meantime

            yield Program(submission, self.parameters)

    def task_named(self, name: str) -> str:
        """In any letter case."""
        for task in (name, *self.parameters):
            if task in self.parameters and task.lower() == name.lower():
                return task
        raise InputError(no_such(f"task in {self.name} called", name, self.parameters))


class Course:
    """An instructor's course folder or, without one, the course that is installed."""

    def __init__(self, folder: Path | None = None) -> None:
        packages = ("grader.topics", "grader._exercises", "grader._solutions")
        installed = [Path(str(files(package))) for package in packages]
        self.folder = folder and folder.resolve()
        path = self.folder / FILE_NAME if self.folder else installed[0] / "course.toml"
        self.settings = Settings.read(path)
        found = own = self._found(*installed)
        if self.folder:
            own = self._found(
                *(self.folder / name for name in ("topics", "exercises", "solutions"))
            )
            found = found | own
        chosen = [exercise_name(name) for name in self.settings.exercises or own]
        for name in (*chosen, *self.settings.choices):
            if name not in found:
                raise InputError(f"{path}: {no_such('exercise called', name, found)}")
        exams = sorted(self.folder.glob("exams/[!_.]*.py")) if self.folder else []
        self.exams = {}
        for path in exams:
            name, solution = exercise_name(path.stem), path.parents[1] / "solutions" / path.name
            self.exams[name] = Entry(name, path, path, solution, is_exam=True)
        # A course folder that names nothing and holds nothing has the built-in exercises.
        names = chosen if chosen or exams else list(Course().entries)
        self.entries: dict[str, Entry] = {name: found[name] for name in names}

    def with_exams(self) -> "Course":
        """For an instructor's commands, to which an exam is one more exercise."""
        course = copy.copy(self)
        course.entries = self.entries | self.exams
        return course

    def _found(self, topics: Path, stubs: Path, solutions: Path) -> dict[str, Entry]:
        paths = {exercise_name(path.stem): path for path in sorted(topics.glob("[!_.]*.py"))}
        return {
            name: Entry(
                name,
                path,
                stubs / path.name,
                solutions / path.name,
                self.settings.choices_for(name),
                topics / "stored" / path.stem if self.is_edition else None,
            )
            for name, path in paths.items()
        }

    @property
    def is_edition(self) -> bool:
        """Whether this is what `grade handout` builds, which has no answers in it."""
        return self.folder is None and self.settings.practice_seeds is not None

    @property
    def secrets(self) -> list[Path]:
        """What student code must not read. The folder itself may hold the virtual environment."""
        return (
            [self.folder / name for name in ("topics", "solutions", "exams", SECRET)]
            if self.folder
            else []
        )

    @property
    def memory(self) -> int:
        return (self.settings.memory_mb or 1024) * 2**20

    def entry(self, name: str) -> Entry:
        if exercise_name(name) not in self.entries:
            raise InputError(no_such("exercise called", name, self.entries))
        return self.entries[exercise_name(name)]
