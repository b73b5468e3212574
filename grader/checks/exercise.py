"""Exercises, their tasks, and the checks of each task."""

import inspect
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol, TypeVar

import numpy as np

from grader.checks.comparison import Comparisons
from grader.checks.values import Batch
from grader.errors import GraderError

Rng = np.random.Generator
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


@dataclass(frozen=True)
class Check:
    function: Callable[..., Comparisons]
    points: float
    size: int | None = None
    """The first stage's sample size. None if a right answer can never fail this check."""

    def __post_init__(self) -> None:
        if not self.function.__doc__:
            raise GraderError(f"The check {self.name} needs a docstring: it is the label.")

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

    @property
    def max_score(self) -> float:
        return sum(check.points for check in self.checks)

    def check(self, *, points: float) -> Callable[[FixedCheck], FixedCheck]:
        """Add a check `(student, rng)` of a result that the arguments determine."""
        return lambda function: self._add(function, Check(function, points))

    def random_check(self, *, points: float, size: int) -> Callable[[RandomCheck], RandomCheck]:
        """Add a check `(student, rng, n)` of a random result. `n` is `size`, more in a retest."""
        return lambda function: self._add(function, Check(function, points, size))

    def _add(self, function: T, check: Check) -> T:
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

    @property
    def max_score(self) -> float:
        return sum(task.max_score for task in self.tasks)

    @property
    def random_checks(self) -> int:
        return sum(check.size is not None for task in self.tasks for check in task.checks)


def described(description: str, function: Callable[..., Any]) -> Callable[..., Any]:
    """Say what a function handed to the student is. A failure shows this in the call."""
    function.__doc__ = description
    return function


def draw_until(is_fair: Callable[[T], Any], draw: Callable[[], T]) -> T:
    """Draw data again until they are clear of the ties and edges that a task leaves open."""
    for _ in range(200):
        if is_fair(case := draw()):
            return case
    raise GraderError("200 draws in a row gave no fair case.")
