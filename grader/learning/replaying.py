"""Makes the calls of an appeal again, on the student's own file."""

import contextlib
from collections.abc import Iterator
from typing import Any

import numpy as np
from click import style

from grader.appeal import Case
from grader.checks import Task
from grader.checks.values import show
from grader.processes.launcher import Launcher
from grader.render.as_text import explained, wrap
from grader.results import Note, NotPassed
from grader.source import Source
from grader.student import Calls, RemoteStudent
from grader.submission import Submission


def replay(case: Case, source: Source, launcher: Launcher) -> tuple[str, tuple[Note, ...]]:
    """What the class run said, and what the file does now. Also, what could not be loaded."""
    calls: Calls = case.failure.calls
    task = Task(calls.function, forbid=case.forbid, seconds=case.seconds)
    with (
        Submission(source, [task.name], launcher, case.top_level_seed, case.libraries) as loaded,
        contextlib.closing(RemoteStudent(loaded, task, calls.parameters)) as student,
    ):
        lines = [style(f"{case.exercise}: {task.name}", bold=True), "  In the class run:"]
        lines += [*explained(case.failure), f"  Now, from {source.path.name}:"]
        try:
            lines += _compared(calls, student.repeat(calls))
        except NotPassed as early:
            lines += explained(early.failure)
        return "\n".join([*lines, ""]), loaded.notes


def _compared(calls: Calls, values: list[Any]) -> Iterator[str]:
    count, index = len(values), calls.index or 0
    which = "The call" if count == 1 else f"Call {index + 1:,} of {count:,}"
    yield from wrap(f"{which} returns {show(values[index])}.", "    ")
    if calls.values is None:
        verdict = "In the class run, it gave no result."
    elif _agree(values, calls.values):
        verdict = f"{'That is' if count == 1 else 'All results are'} the same as in the class run."
    else:
        verdict = "The results differ from the class run's: this code, or its setting, is another."
    yield from wrap(verdict, "    ")


def _agree(first: Any, second: Any) -> bool:
    """Up to the rounding by which machines differ."""
    if isinstance(first, dict) and isinstance(second, dict):
        return _agree([*first.values()], [*second.values()])
    if isinstance(first, list) and isinstance(second, list):
        return len(first) == len(second) and all(map(_agree, first, second))
    if all(isinstance(each, np.ndarray | float | int) for each in (first, second)):
        is_same_shape = np.shape(first) == np.shape(second)
        return is_same_shape and np.allclose(first, second, rtol=1e-6, atol=1e-12, equal_nan=True)
    return type(first) is type(second) and first == second
