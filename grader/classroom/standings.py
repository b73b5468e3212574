"""The class's final scores, after the overrides. Pages and gradebooks only show these."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import cached_property

from grader.classroom.marking import Marked, Outcome
from grader.classroom.overrides import Override


@dataclass(frozen=True)
class Grade:
    outcome: Outcome
    override: Override
    max_score: float

    @property
    def score(self) -> float | None:
        """None while the instructor has yet to decide."""
        if "" in self.override.scores:
            return self.override.scores[""]
        if self.outcome.problem or self.unmarked:
            return None
        return sum(self.task_scores.values())

    @property
    def unmarked(self) -> dict[str, str]:
        """The tasks that still wait for the instructor's score, and why."""
        given, waiting = self.override.scores, self.outcome.unmarked.items()
        return {task: why for task, why in waiting if task not in given and "" not in given}

    @property
    def task_scores(self) -> dict[str, float]:
        earned = {name: task.score for name, task in self.outcome.tasks.items()}
        return earned | {task: score for task, score in self.override.scores.items() if task}

    @property
    def is_missing(self) -> bool:
        return not (self.outcome.is_attempt or self.outcome.problem or self.override.scores)


@dataclass(frozen=True)
class Standing:
    """One student's grades."""

    marked: Marked
    overrides: Mapping[str, Override]
    max_scores: Mapping[str, float]
    exams: Collection[str] = ()

    @cached_property
    def grades(self) -> dict[str, Grade]:
        return {
            name: Grade(self._outcome(name), self.overrides.get(name, Override()), most)
            for name, most in self.max_scores.items()
        }

    @property
    def name(self) -> str:
        return self.marked.handin.student

    @property
    def comment(self) -> str:
        return self.overrides.get("", Override()).comments.get("", "")

    def total(self, exercises: list[str] | None = None) -> float | None:
        scores = [self.grades[name].score for name in exercises or self.grades]
        return None if None in scores else sum(filter(None, scores))

    def _outcome(self, exercise: str) -> Outcome:
        outcome = self.marked.outcomes.get(exercise, Outcome())
        # No work was found. That is a zero only if nothing else could be the work.
        if not outcome.is_attempt and exercise in self.exams and self.marked.files:
            return Outcome(problem="No answer sheet is among the files.")
        if not outcome.is_attempt and not outcome.problem and self.marked.doubt:
            return Outcome(problem=self.marked.doubt)
        return outcome
