"""Grades a student's own file: once from a cold start, or again and again from a warm one."""

import importlib
import os
import shlex
import subprocess
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Self

from grader.course import Course, Entry
from grader.errors import InputError
from grader.processes.launcher import WHOLE_STACK, Launcher
from grader.processes.meter import Limits
from grader.results import Result
from grader.source import Source

if TYPE_CHECKING:
    from grader.checks import Exercise


class Grader:
    """A `warm` one starts slowly, with the whole scientific stack, and then grades at once."""

    def __init__(self, course: Course, *, warm: bool = False) -> None:
        self._course, self._is_warm = course, warm
        self._launcher = Launcher(WHOLE_STACK if warm else (), limits=Limits(course.memory))
        self._background = ThreadPoolExecutor(1)
        self._exercises: dict[str, Future[Exercise]] = {}

    def exercise(self, entry: Entry) -> "Future[Exercise]":
        """The topic loads here while the worker imports numpy and the student's libraries."""
        if entry.name not in self._exercises:
            _ = entry.parameters  # parsed here: in Python 3.11, two threads must not parse
            self._exercises[entry.name] = self._background.submit(
                entry.load, remember=self._is_warm
            )
        return self._exercises[entry.name]

    def grade(
        self,
        entry: Entry,
        source: Source,
        seed: int,
        only: Sequence[str] = (),
        *,
        with_pictures: bool = False,
    ) -> Result:
        stored = self._course.settings.practice_seeds or 0
        if self._course.is_edition and not 0 <= seed < stored:
            raise InputError(f"This edition of the course has the seeds 0 to {stored - 1}.")
        loading = self._background.submit(_with_its_imports, self.exercise(entry))
        with entry.started(source, self._launcher, seed) as program:
            exercise = loading.result()
            from grader.grading import Grading  # needs numpy, which has loaded by now

            grading = Grading(entry.name, exercise, program, seed, with_pictures=with_pictures)
            return grading.result(only)

    def close(self) -> None:
        self._background.shutdown()
        self._launcher.__exit__()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()


def _with_its_imports(loading: "Future[Exercise]") -> "Exercise":
    """Import what the checks will need, while the worker is still loading the student's file."""
    importlib.import_module("grader.grading")
    if loading.result().random_checks:
        importlib.import_module("scipy.special")
    return loading.result()


def with_repeat_commands(result: Result, path: Path) -> Result:
    quote = subprocess.list2cmdline if os.name == "nt" else shlex.join
    file = str(path) if not str(path).startswith("-") else str(path.absolute())
    command = ["grade", result.exercise, file, "--seed", str(result.seed), "--task"]
    verdicts = (replace(task, repeat=quote([*command, task.name])) for task in result.tasks)
    return replace(result, tasks=tuple(verdicts))
