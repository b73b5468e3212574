"""Exercises, their tasks, and the checks of each task."""

import inspect
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Protocol, TypeVar

from grader.checks.comparison import Comparisons
from grader.checks.data import Rng
from grader.checks.values import Batch
from grader.errors import GraderError
from grader.results import Figure

T = TypeVar("T")


class Student(Protocol):
    """The student's function. Call it as if it were local."""

    rng: Any
    """Pass this where the function takes a random generator."""

    def __call__(self, *arguments: Any) -> Any: ...

    def many(self, calls: Iterable[Sequence[Any]]) -> Batch:
        """The results of many calls, each given as its arguments. Far faster than a loop."""


FixedCheck = Callable[[Student, Rng], Comparisons]
RandomCheck = Callable[[Student, Rng, int], Comparisons]
FigureMaker = Callable[[Student, Rng], Figure]


@dataclass(frozen=True)
class Check:
    function: Callable[..., Comparisons]
    points: float
    size: int | None = None
    """The first stage's sample size. None if a right answer can never fail this check."""
    private: bool = False

    def __post_init__(self) -> None:
        if not self.function.__doc__:
            raise GraderError(f"The check {self.name} needs a docstring: it is the label.")

    def run(self, student: Student, rng: Rng, scale: int) -> Comparisons:
        """A random check gets `scale` times its first sample size."""
        return self.function(student, rng, *([self.size * scale] if self.size else []))

    @property
    def name(self) -> str:
        return self.function.__name__

    @property
    def label(self) -> str:
        return inspect.cleandoc(self.function.__doc__ or "").splitlines()[0]


@dataclass
class Task:
    name: str
    hints: Sequence[str] = ()
    forbid: Sequence[str] = ()
    seconds: float = 10
    checks: list[Check] = field(default_factory=list)
    figures: list[FigureMaker] = field(default_factory=list)

    @property
    def max_score(self) -> float:
        return sum(check.points for check in self.checks)

    def check(self, *, points: float, private: bool = False) -> Callable[[FixedCheck], FixedCheck]:
        """Add a check `(student, rng)` of a result that the arguments determine.

        A `private` check runs only when a class is graded, and is left out of a student edition.
        """
        return lambda function: self._add(function, Check(function, points, None, private))

    def random_check(
        self, *, points: float, size: int, private: bool = False
    ) -> Callable[[RandomCheck], RandomCheck]:
        """Add a check `(student, rng, n)` of a random result. `n` is `size`, more in a retest."""
        return lambda function: self._add(function, Check(function, points, size, private))

    def figure(self, function: FigureMaker) -> FigureMaker:
        """Add a figure `(student, rng)` for the report. Its docstring is the caption."""
        self.figures.append(function)
        return function

    def _add(self, function: T, check: Check) -> T:
        if not inspect.isgeneratorfunction(check.function):
            raise GraderError(f"The check {check.name} must `yield` its comparisons.")
        if any(check.name == other.name for other in self.checks):
            raise GraderError(f"{self.name} has two checks named {check.name}.")
        self.checks.append(check)
        return function


@dataclass
class Exercise:
    forbid: Sequence[str] = ()
    """Library calls that no task may use. See `task`."""
    tasks: list[Task] = field(default_factory=list)
    mistakes: dict[str, str] = field(default_factory=dict)
    cue: Callable[[int, str, Rng], None] = lambda seed, scene, rng: None
    """Called before each stage of a check, so that a student edition can find its stored values."""

    def task(
        self,
        name: str,
        *,
        hints: Sequence[str] = (),
        mistakes: Mapping[str, str] = {},
        forbid: Sequence[str] = (),
        seconds: float = 10,
    ) -> Task:
        """Add the task of writing the function `name`.

        hints:    from a nudge to the method.
        mistakes: explanations by name. Any check of the exercise may refer to them.
        forbid:   dotted names of library functions or classes that would do it all.
        seconds:  the CPU limit of one call or batch; ten times what plain loops need.
        """
        if repeated := self.mistakes.keys() & mistakes.keys():
            raise GraderError(f"These mistakes are explained twice: {', '.join(repeated)}.")
        self.mistakes |= mistakes
        self.tasks.append(Task(name, hints, [*self.forbid, *forbid], seconds))
        return self.tasks[-1]

    def task_called(self, name: str) -> Task:
        return next(task for task in self.tasks if task.name == name)

    def choose(
        self, names: Sequence[str], points: Mapping[str, float], seconds: Mapping[str, float]
    ) -> None:
        """Keep these tasks, in this order. A task's checks share its new points as before."""
        self.tasks = [self.task_called(name) for name in names]
        for task in self.tasks:
            task.seconds = seconds.get(task.name, task.seconds)
            if task.name in points:
                scale = points[task.name] / task.max_score
                shares = [round(check.points * scale, 4) for check in task.checks[:-1]]
                shares.append(round(points[task.name] - sum(shares), 4))
                task.checks = [
                    replace(check, points=share)
                    for check, share in zip(task.checks, shares, strict=True)
                ]

    @property
    def max_score(self) -> float:
        return sum(task.max_score for task in self.tasks)

    @property
    def random_checks(self) -> int:
        return sum(check.size is not None for task in self.tasks for check in task.checks)
