"""Stores what the reference computes for one exercise, and proves that this is enough."""

import contextlib
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from grader.answers import Answer, answers
from grader.checks import Check, Comparison, Rng, Task
from grader.course import Entry
from grader.errors import GraderError, NotStoredError
from grader.grading import Grading
from grader.handout.public import public_part
from grader.processes.launcher import Launcher
from grader.results import NotPassed
from grader.source import Source
from grader.stubs import read_text
from grader.student import Examinee
from grader.tape import Recorder

_ADVICE = (
    "A student edition holds no reference, so a public check may apply the reference only to the "
    "check's own data. Use `tabulated`, or mark the check `private=True`."
)


def store(entry: Entry, topics: Path, seeds: int, launcher: Launcher) -> Entry:
    """Write the public topic and its tape into `topics`. Returns the students' exercise."""
    private = sum(check.private for task in entry.whole.load().tasks for check in task.checks)
    topic, tape = topics / entry.topic.name, topics / "stored" / entry.topic.stem
    topic.write_text(public_part(read_text(entry.topic), private), encoding="utf-8")
    public, recorder = replace(entry, topic=topic, stored=tape), Recorder(tape)
    exercise = public.load(tape=recorder)
    with entry.whole.started(Source.read(entry.solution), launcher, 0) as solution:
        for task in exercise.tasks:
            with solution.student(task) as student:
                for check in (check for check in task.checks if not check.private):
                    with _blaming(f"{entry.name}: {check.name}"):
                        for seed in range(seeds):
                            grading = Grading(entry.name, exercise, solution, seed)
                            _record(grading, task, check, student, recorder)
                for maker in task.figures:
                    with _blaming(f"{entry.name}: {maker.__name__}"):
                        Grading(entry.name, exercise, solution, 0).figure(task, maker, student)
    recorder.save()
    return public


def _record(
    grading: Grading, task: Task, check: Check, student: Examinee, recorder: Recorder
) -> None:
    """Every stage that any answer could reach, and every mistake that it could be tested for."""
    for stage in grading.plan(check):
        rng, tests = grading.begin(task, check.name, stage, student, grading.seed), []
        for comparison in check.run(student, rng, stage.scale):
            if comparison.rate == "certain":  # grading asks this at once, and a test at the end
                _try_mistakes(comparison, rng)
            else:
                tests.append(comparison)
        for comparison in tests:
            _try_mistakes(comparison, rng)
        if not recorder.has_calls:
            return


def _try_mistakes(comparison: Comparison, rng: Rng) -> None:
    state = rng.bit_generator.state
    comparison.fitting_mistakes()
    rng.bit_generator.state = state


def differences(
    entry: Entry, public: Entry, known: Iterable[Answer], seed: int, launcher: Launcher
) -> Iterator[str]:
    """Grade these answers with the reference and from the tape. They must agree."""
    exercises = entry.load(remember=True), public.load()
    for answer in known:
        if answer.task and answer.task not in entry.parameters:
            continue
        with entry.whole.started(Source(answer.path, answer.text), launcher, seed) as work:
            gradings = [
                Grading(entry.name, each, work, seed, with_pictures=not answer.task)
                for each in exercises
            ]
            for tasks in zip(*(each.tasks for each in exercises), strict=True):
                if answer.task not in (None, tasks[0].name):
                    continue
                try:
                    full, stored = map(Grading.grade_alone, gradings, tasks)
                except NotStoredError as error:
                    yield f"{entry.name}: {tasks[0].name}, for {answer.label}: {error}"
                    continue
                if (full.checks, full.mistake) != (stored.checks, stored.mistake):
                    yield f"{entry.name}: {answer.label} gets another verdict from stored values."


def require_same_verdicts(entry: Entry, public: Entry, seed: int, launcher: Launcher) -> None:
    if found := list(differences(entry, public, answers(entry), seed, launcher)):
        raise GraderError("\n".join([*found, _ADVICE]))


@contextlib.contextmanager
def _blaming(where: str) -> Iterator[None]:
    try:
        with np.errstate(all="ignore"):
            yield
    except NotStoredError as error:
        raise GraderError(f"{where}: {error}\n{_ADVICE}") from error
    except NotPassed as error:
        raise GraderError(f"{where}: the solution fails. {error}") from error
