"""An exam's data sets and questions, and one student's paper."""

import typing
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

import numpy as np

from grader.checks import Comparison, Comparisons, Exercise, Rng, Student, Task
from grader.checks.comparison import BUDGET
from grader.checks.steady import steady_rng
from grader.errors import GraderError, InputError
from grader.exam.keys import Key
from grader.results import Failure, NotPassed
from grader.seeds import derive

Data = dict[str, Any]
"""An entry whose name ends in .csv holds columns by name, and is handed out. Others are secret."""
Draw = Callable[[Rng], Data]
F = TypeVar("F", bound=Callable[..., Any])

BY_HAND = ".by_hand"
RESERVED = ("exam", "id", "question")
DIGITS = 7


@dataclass(frozen=True)
class Question:
    name: str
    draw: Draw
    analyse: Callable[[Data], Any]
    kind: type[Key] | None
    """None if it is marked by hand alone."""
    points: float
    by_hand: float


@dataclass
class Exam(Exercise):
    questions: dict[str, Question] = field(default_factory=dict)

    def question(
        self, draw: Draw, *, points: float = 0, by_hand: float = 0, mistakes: Mapping[str, str] = {}
    ) -> Callable[[F], F]:
        """Add a question on the data that `draw(rng)` makes. Its docstring is what students read.

        The function analyses one student's data. Its return annotation, such as `Measurement`, says
        what is asked for. `by_hand` are more points, which the instructor enters in the overrides.
        """

        def add(analyse: F) -> F:
            name = analyse.__name__.lower()
            kind = typing.get_type_hints(analyse).get("return") if points else None
            if points and not (isinstance(kind, type) and issubclass(kind, Key)):
                raise GraderError(f"The question {name} needs a return annotation such as Value.")
            if name in (*RESERVED, *self.questions) or not analyse.__doc__ or not points + by_hand:
                raise GraderError(
                    f"The question {name} needs its own name, a docstring and points."
                )
            self.questions[name] = Question(name, draw, analyse, kind, points, by_hand)
            if kind:
                task = self.task(name, mistakes=mistakes)
                for part, label in enumerate(kind.parts):
                    self._add_part(task, part, label, points / len(kind.parts))
            if by_hand:
                self.task(name + BY_HAND).check(points=by_hand)(_is_marked_by_hand)
            return analyse

        return add

    def _add_part(self, task: Task, part: int, label: str, points: float) -> None:
        def check(student: Student, rng: Rng) -> Comparisons:
            (key, reply), level = student(), BUDGET / len(self.questions)
            try:
                test = key.compare(reply, part, level)
            except InputError as error:
                failure = Failure(status="error", problem=str(error), needs_a_person=True)
                raise NotPassed(failure) from None
            # An answer cannot be asked for again, so there are no stages: one test decides.
            verdict = float(test.p > level)
            yield replace(test, p=verdict, rate="certain", describe=lambda _: test.describe(level))

        check.__name__, check.__doc__ = f"part_{part}", label
        task.check(points=points)(check)


def _is_marked_by_hand(student: Student, rng: Rng) -> Comparisons:
    """Your instructor marks this part."""
    failure = Failure(status="todo", problem="It is marked by hand.", needs_a_person=True)
    yield Comparison(0.0, lambda _: failure)


class Paper:
    """One student's data, and the reference's analysis of them."""

    def __init__(self, exam: Exam, seed: int) -> None:
        self.exam, self.seed = exam, seed
        self._data: dict[Draw, Data] = {}
        self._keys: dict[str, Key] = {}

    def data(self, draw: Draw) -> Data:
        """Rounded as in the files, so that the reference analyses what the student has."""
        if draw not in self._data:
            drawn = draw(steady_rng(derive(self.seed, draw.__name__)))
            self._data[draw] = {
                name: _rounded(name, value) if name.endswith(".csv") else value
                for name, value in drawn.items()
            }
        return self._data[draw]

    def tables(self) -> dict[str, Data]:
        tables: dict[str, Data] = {}
        for draw in dict.fromkeys(question.draw for question in self.exam.questions.values()):
            for name, columns in self.data(draw).items():
                if name.endswith(".csv") and tables.setdefault(name, columns) is not columns:
                    raise GraderError(f"Two data sets have a file called {name}.")
        return tables

    def key(self, name: str) -> Key:
        if name not in self._keys:
            question = self.exam.questions[name]
            self._keys[name] = question.analyse(self.data(question.draw))
        return self._keys[name]


def _rounded(name: str, columns: Mapping[str, Any]) -> Data:
    arrays = {heading: np.atleast_1d(values) for heading, values in columns.items()}
    if len({each.shape for each in arrays.values()}) != 1 or name == "answers.csv" or "/" in name:
        raise GraderError(f"{name} needs a plain name of its own, and columns of one length.")
    return {
        heading: np.char.mod(f"%.{DIGITS}g", each).astype(float) if each.dtype.kind == "f" else each
        for heading, each in arrays.items()
    }
