"""Runs an exercise's checks on a submission, and gathers the verdicts in one record."""

import inspect
import time
from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, dataclass, field, replace
from typing import Literal

import numpy as np

from grader.checks import Check, Comparison, Exercise, Rng, Task
from grader.checks.comparison import BUDGET
from grader.checks.exercise import FigureMaker
from grader.checks.staging import CERTAIN, Stage, stages
from grader.checks.steady import steady_rng
from grader.errors import GraderError
from grader.results import CheckResult, Failure, Figure, NotPassed, Plot, Result, TaskResult
from grader.seeds import DEFAULT_SEED, derive
from grader.student import Calls, Examinee, Work

Private = Literal["skip", "too", "only"]
"""Whether the private checks are run."""


@dataclass
class Grading:
    """One piece of work on one seed. No task's verdict depends on which others are graded."""

    name: str
    exercise: Exercise
    work: Work
    seed: int
    _: KW_ONLY
    budget: float = BUDGET
    private: Private = "skip"
    with_pictures: bool = False
    on_stage: Callable[[Check, Stage, float, list[Comparison]], None] = lambda *_: None
    """Is told each stage's p-value and comparisons."""
    _verdicts: dict[str, TaskResult] = field(default_factory=dict)

    def result(self, only: Sequence[str] = ()) -> Result:
        tasks = [task for task in self.exercise.tasks if not only or task.name in only]
        verdicts = tuple(map(self._verdict, tasks))
        return Result(self.name, self.work.file, self.seed, verdicts, self.work.notes)

    def _verdict(self, task: Task) -> TaskResult:
        if task.name not in self._verdicts:
            self._verdicts[task.name] = self._point_to_earlier(task, self.grade_alone(task))
        return self._verdicts[task.name]

    def grade_alone(self, task: Task, *, to_first_failure: bool = False) -> TaskResult:
        checks, failures, start = [], list[Failure](), time.perf_counter()
        made: list[Comparison] = []
        is_run = {False: self.private != "only", True: self.private != "skip"}
        with self.work.student(task) as student:
            for check in (check for check in task.checks if is_run[check.private]):
                # Waiting out one endless loop is enough, and a stub stays a stub.
                if failures and (to_first_failure or failures[-1].status in ("timeout", "todo")):
                    checks.append(CheckResult(check.label, "skipped", 0, check.points))
                elif failure := self._run(task, check, student, made):
                    failures.append(failure)
                    checks.append(CheckResult(check.label, failure.status, 0, check.points))
                else:
                    checks.append(CheckResult(check.label, "passed", check.points, check.points))
            verdict = TaskResult(
                task.name,
                tuple(checks),
                self._lead(failures),
                tuple(task.hints),
                private_points=sum(each.points for each in task.checks if not is_run[each.private]),
                seconds=time.perf_counter() - start,
            )
            if not self.with_pictures:
                return verdict
            if failures and failures[-1].status == "timeout":
                student.give_up(failures[-1])
            figures = tuple(self.figure(task, maker, student) for maker in task.figures)
        return replace(verdict, sketch=_worst_sketch(made), figures=figures)

    def plan(self, check: Check) -> list[Stage]:
        return [*stages(self.budget / self.exercise.random_checks)] if check.size else [CERTAIN]

    def begin(self, task: Task, part: str, stage: Stage, student: Examinee, seed: int) -> Rng:
        """Set the student's random stream for one stage, and return the one for the data."""
        stream = (self.name, task.name, part, stage.number)
        student.begin_stage(derive(seed, *stream, "student"), stage.scale)
        rng = steady_rng(derive(seed, *stream, "data"))
        self.exercise.cue(seed, f"{task.name} {part} {stage.number}", rng)
        return rng

    def figure(self, task: Task, maker: FigureMaker, student: Examinee) -> Figure:
        # The same data for everyone: they are drawn once, and tell nothing of a secret seed.
        rng = self.begin(task, maker.__name__, CERTAIN, student, DEFAULT_SEED)
        with np.errstate(all="ignore"):
            return replace(maker(student, rng), caption=inspect.getdoc(maker) or "")

    def _run(
        self, task: Task, check: Check, student: Examinee, made: list[Comparison]
    ) -> Failure | None:
        for stage in self.plan(check):
            rng, earlier = self.begin(task, check.name, stage, student, self.seed), len(made)
            try:
                with np.errstate(all="ignore"):  # wrong answers overflow in all sorts of ways
                    p, failures = _run_stage(check, stage, student, rng, made)
            except NotPassed as early:
                if early.failure.status == "todo":
                    return early.failure
                return student.latest.shown_in(early.failure, early.call_index)
            self.on_stage(check, stage, p, made[earlier:])
            if failures or p > stage.pass_above:
                break
        return _most_telling(failures)

    def _lead(self, failures: list[Failure]) -> Failure | None:
        failure = _most_telling(failures)
        if failure is None or failure.mistake is None or failure.advice:
            return failure
        if failure.mistake not in self.exercise.mistakes:
            raise GraderError(f"{self.name} does not explain the mistake {failure.mistake}.")
        return replace(failure, advice=self.exercise.mistakes[failure.mistake])

    def _point_to_earlier(self, task: Task, verdict: TaskResult) -> TaskResult:
        """If the task builds on one that fails, that is the likely cause: say nothing else."""
        if verdict.failure is None or verdict.status == "todo":
            return verdict
        used = self.work.names_used_by(task.name)
        for earlier in self.exercise.tasks[: self.exercise.tasks.index(task)]:
            if earlier.name in used and self._verdict(earlier).failure:
                advice = f"This task calls `{earlier.name}`, which does not pass. Fix that first."
                failure = replace(verdict.failure, mistake=None, advice=advice)
                return replace(verdict, failure=failure, blocked_by=earlier.name)
        return verdict


def _run_stage(
    check: Check,
    stage: Stage,
    student: Examinee,
    rng: np.random.Generator,
    made: list[Comparison],
) -> tuple[float, list[Failure]]:
    """The stage's p-value, and the comparisons that fail it, worst first. Adds to `made`."""
    tests: list[tuple[Comparison, Calls]] = []
    compared = False
    for comparison in check.run(student, rng, stage.scale):
        if not isinstance(comparison, Comparison):
            advice = "Yield a comparison such as `close`, or use `yield from` for several."
            raise GraderError(f"{check.name} yields a {type(comparison).__name__}. {advice}")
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


def _worst_sketch(made: list[Comparison]) -> Plot | None:
    """A picture of the worst comparison that has one, or else of the first."""
    ordered = sorted(made, key=lambda comparison: min(comparison.p, 1e-4))
    with np.errstate(all="ignore"):
        return next(filter(None, (comparison.sketch() for comparison in ordered)), None)


def _most_telling(failures: list[Failure]) -> Failure | None:
    """The first failure, unless a later one names the cause and the first does not."""
    named = (failure for failure in failures if failure.mistake or failure.status != "failed")
    return next(named, failures[0] if failures else None)
