"""Runs an exercise's checks on a submission, and gathers the verdicts in one record."""

import contextlib
import time
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from grader.checks import Check, Comparison, Exercise, Task
from grader.checks.staging import CERTAIN, EXERCISE_BUDGET, Stage, stages
from grader.course import Entry
from grader.errors import GraderError
from grader.results import CheckResult, Failure, NotPassed, Result, Sketch, TaskResult
from grader.seeds import derive
from grader.student import Calls, RemoteStudent
from grader.submission import Submission


@dataclass
class Grading:
    """One submission on one seed. A task's verdict does not depend on which others are graded."""

    entry: Entry
    exercise: Exercise
    submission: Submission
    seed: int
    budget: float = EXERCISE_BUDGET
    with_sketches: bool = False
    _verdicts: dict[str, TaskResult] = field(default_factory=dict)

    def result(self, only: Sequence[str] = ()) -> Result:
        tasks = [task for task in self.exercise.tasks if not only or task.name in only]
        verdicts = tuple(map(self._verdict, tasks))
        file = str(self.submission.source.path)
        return Result(self.entry.name, file, self.seed, verdicts, self.submission.notes)

    def _verdict(self, task: Task) -> TaskResult:
        if task.name not in self._verdicts:
            self._verdicts[task.name] = self._point_to_earlier(task, self._grade(task))
        return self._verdicts[task.name]

    def _grade(self, task: Task) -> TaskResult:
        checks, failures, start = [], list[Failure](), time.perf_counter()
        made: list[Comparison] = []
        student = RemoteStudent(self.submission, task, self.entry.parameters[task.name])
        with contextlib.closing(student):
            for check in task.checks:
                # Waiting out one endless loop is enough, and a stub stays a stub.
                if failures and failures[-1].status in ("timeout", "todo"):
                    checks.append(CheckResult(check.label, "skipped", 0, check.points))
                elif failure := self._run(task, check, student, made):
                    failures.append(failure)
                    checks.append(CheckResult(check.label, failure.status, 0, check.points))
                else:
                    checks.append(CheckResult(check.label, "passed", check.points, check.points))
        lead, seconds = self._lead(failures), time.perf_counter() - start
        sketch = _worst_sketch(made) if self.with_sketches else None
        hints = tuple(task.hints)
        return TaskResult(task.name, tuple(checks), lead, hints, sketch=sketch, seconds=seconds)

    def _run(
        self, task: Task, check: Check, student: RemoteStudent, made: list[Comparison]
    ) -> Failure | None:
        plan = stages(self.budget / self.exercise.random_checks) if check.size else [CERTAIN]
        for stage in plan:
            stream = (self.entry.name, task.name, check.name, stage.number)
            student.begin_stage(derive(self.seed, *stream, "student"), stage.scale)
            rng = np.random.default_rng(derive(self.seed, *stream, "data"))
            try:
                with np.errstate(all="ignore"):  # wrong answers overflow in all sorts of ways
                    p, failures = _run_stage(check, stage, student, rng, made)
            except NotPassed as early:
                if early.failure.status == "todo":
                    return early.failure
                return student.latest.shown_in(early.failure, early.call_index)
            if failures or p > stage.pass_above:
                break
        return _most_telling(failures)

    def _lead(self, failures: list[Failure]) -> Failure | None:
        failure = _most_telling(failures)
        if failure is None or failure.mistake is None or failure.advice:
            return failure
        if failure.mistake not in self.exercise.mistakes:
            raise GraderError(f"{self.entry.name} does not explain the mistake {failure.mistake}.")
        return replace(failure, advice=self.exercise.mistakes[failure.mistake])

    def _point_to_earlier(self, task: Task, verdict: TaskResult) -> TaskResult:
        """If the task builds on one that fails, that is the likely cause: say nothing else."""
        if verdict.failure is None or verdict.status == "todo":
            return verdict
        used = self.submission.source.names_needed_by([task.name])
        for earlier in self.exercise.tasks[: self.exercise.tasks.index(task)]:
            if earlier.name in used and self._verdict(earlier).failure:
                advice = f"This task calls `{earlier.name}`, which does not pass. Fix that first."
                failure = replace(verdict.failure, mistake=None, advice=advice)
                return replace(verdict, failure=failure, blocked_by=earlier.name)
        return verdict


def _run_stage(
    check: Check,
    stage: Stage,
    student: RemoteStudent,
    rng: np.random.Generator,
    made: list[Comparison],
) -> tuple[float, list[Failure]]:
    """The stage's p-value, and the comparisons that fail it, worst first. Adds to `made`."""
    sizes = [check.size * stage.scale] if check.size else []
    tests: list[tuple[Comparison, Calls]] = []
    compared = False
    for comparison in check.function(student, rng, *sizes):
        compared = True
        made.append(comparison)
        if np.isnan(comparison.p):
            raise GraderError(f"The check {check.name} computed a p-value of NaN.")
        if comparison.rate == "certain":
            if comparison.p == 0:
                return 0.0, [_failure(comparison, student.latest, 0.0)]
        elif check.size:
            tests.append((comparison, student.latest))
        else:
            raise GraderError(f"{check.name} makes a statistical test: declare it a random_check.")
    if not compared:
        raise GraderError(f"The check {check.name} compared nothing.")
    if not tests:
        return 1.0, []
    # Bonferroni: m times the smallest of m p-values is valid, however they depend on each other.
    tests.sort(key=lambda test: test[0].p)
    level = stage.fail_at / len(tests)
    failures = [_failure(*test, level) for test in tests if test[0].p <= level]
    if stage.number:
        retest = "; this is a retest, after a doubtful result on other random numbers"
        failures = [replace(each, reason=each.reason and each.reason + retest) for each in failures]
    return len(tests) * tests[0][0].p, failures


def _failure(comparison: Comparison, calls: Calls, level: float) -> Failure:
    index, rows = comparison.row(level) or (None, 0)
    return calls.shown_in(
        comparison.failure(level), index if rows == len(calls.arguments) else None
    )


def _worst_sketch(made: list[Comparison]) -> Sketch | None:
    """A picture of the worst comparison that has one, or else of the first."""
    ordered = sorted(made, key=lambda comparison: min(comparison.p, 1e-4))
    with np.errstate(all="ignore"):
        return next(filter(None, (comparison.sketch() for comparison in ordered)), None)


def _most_telling(failures: list[Failure]) -> Failure | None:
    """The first failure, unless a later one names the cause and the first does not."""
    named = (failure for failure in failures if failure.mistake or failure.status != "failed")
    return next(named, failures[0] if failures else None)
