"""The record of one grading run. Every renderer reads this and nothing else."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

SCHEMA = 1

Status = Literal["passed", "failed", "error", "timeout", "todo"]


@dataclass(frozen=True, kw_only=True)
class Failure:
    """Why something did not pass. The symptom is kept apart from the advice."""

    problem: str
    status: Status = "failed"
    call: str = ""
    where: str = ""
    observed: str = ""
    expected: str = ""
    allowed: str = ""
    reason: str = ""
    lines: tuple[str, ...] = ()
    printed: str = ""
    mistake: str | None = None
    advice: str = ""
    needs_a_person: bool = False
    """The grader cannot give the score: the instructor does."""
    calls: Any = field(default=None, compare=False, repr=False, metadata={"stored": False})
    """The batch of calls that showed it, to make them again. Only the run itself has these."""

    def evidence(self) -> list[tuple[str, str]]:
        """The facts that are present, each with its label, in reading order."""
        facts = [
            ("call", self.call),
            ("worst", self.where),
            ("observed", self.observed),
            ("expected", self.expected),
            ("allowed", self.allowed),
            ("why", self.reason),
            ("your code", "\n".join(self.lines)),
            ("printed", self.printed),
        ]
        return [(label, text) for label, text in facts if text]

    @property
    def message(self) -> str:
        facts = (f"{label}: {text}" for label, text in self.evidence())
        return "\n".join(filter(None, [self.advice, self.problem, *facts]))


class NotPassed(AssertionError):  # noqa: N818 (a verdict, not an error)
    """Ends a check early, when the answer cannot even be compared."""

    def __init__(self, failure: Failure, call_index: int | None = None) -> None:
        super().__init__(failure.message)
        self.failure, self.call_index = failure, call_index


@dataclass(frozen=True)
class CheckResult:
    label: str
    status: Status | Literal["skipped"]
    score: float
    max_score: float


@dataclass(frozen=True)
class Mark:
    kind: Literal["line", "dots", "area", "shade", "vertical", "horizontal"]
    x: Sequence[float]
    y: Sequence[float]
    label: str = ""
    faint: bool = False


@dataclass(frozen=True)
class Plot:
    """One panel of a picture, as numbers to draw."""

    x_label: str
    y_label: str
    marks: Sequence[Mark]
    log_x: bool = False
    log_y: bool = False
    x_range: Sequence[float] | None = None
    y_range: Sequence[float] | None = None
    equal_scales: bool = False


@dataclass(frozen=True)
class Figure:
    yours: Sequence[Plot]
    reference: Sequence[Plot]
    problem: str = ""
    """Why there is nothing of the student's to draw."""
    caption: str = ""


@dataclass(frozen=True)
class TaskResult:
    """A task has one failure however many of its checks fail: one cause gives one message."""

    name: str
    checks: tuple[CheckResult, ...]
    failure: Failure | None = None
    hints: tuple[str, ...] = ()
    blocked_by: str | None = None
    repeat: str = ""
    sketch: Plot | None = None
    figures: tuple[Figure, ...] = ()
    private_points: float = 0
    """What the checks that were not run are worth."""
    seconds: float = field(default=0.0, compare=False)

    @property
    def status(self) -> Status:
        return self.failure.status if self.failure else "passed"

    @property
    def score(self) -> float:
        return sum(check.score for check in self.checks)

    @property
    def max_score(self) -> float:
        return sum(check.max_score for check in self.checks)

    @property
    def message(self) -> str:
        return self.failure.message if self.failure else ""

    @property
    def unmarked(self) -> str:
        """Why the instructor must give this task's score, or "" if there is no need."""
        return self.failure.problem if self.failure and self.failure.needs_a_person else ""

    @property
    def mistake(self) -> str | None:
        return self.failure.mistake if self.failure else None


@dataclass(frozen=True)
class Note:
    """A part of the file, outside the graded calls, that could not be run."""

    line: int
    place: str
    """The line as a person would look for it: "line 7", or "cell 3, line 2"."""
    failure: Failure
    is_syntax_error: bool = False


@dataclass(frozen=True)
class Result:
    exercise: str
    file: str
    seed: int
    tasks: tuple[TaskResult, ...]
    notes: tuple[Note, ...] = ()

    @property
    def score(self) -> float:
        return sum(task.score for task in self.tasks)

    @property
    def max_score(self) -> float:
        return sum(task.max_score for task in self.tasks)

    @property
    def passed(self) -> bool:
        """Every task passed, in a file that Python can read."""
        return not any(task.failure for task in self.tasks) and not any(
            note.is_syntax_error for note in self.notes
        )
