"""What holds for every built-in exercise, beyond what `grade verify` proves."""

import doctest
import os
import runpy
import subprocess
import sys
import types

import pytest

from grader.answers import Answer
from grader.course import Course
from grader.verify.proof import grade_answer

ENTRIES = Course().entries
each_exercise = pytest.mark.parametrize("entry", ENTRIES.values(), ids=ENTRIES)

# Replaces each task by one that gives the solution's result, spoiled but in the right shape.
SPOILER = """
def _spoil(value):
    if isinstance(value, (tuple, list)):
        return [_spoil(item) for item in value]
    x = np.zeros(3) if hasattr(value, "axes") else np.asarray(value, dtype=float)
    return {formula}

def _spoiled(name, namespace):
    return lambda *arguments: _spoil(namespace[name](*arguments))

_original = {{}}
exec({solution!r}, _original)
globals().update({{name: _spoiled(name, _original) for name in {tasks!r}}})
"""


@each_exercise
def test_every_task_has_a_worked_example_that_is_true(entry):
    module = types.ModuleType("lesson")
    vars(module).update(runpy.run_path(str(entry.solution), run_name="lesson"))
    for task in entry.parameters:
        (example,) = doctest.DocTestFinder().find(getattr(module, task), task, globs=vars(module))
        outcome = doctest.DocTestRunner().run(example)
        assert outcome.attempted > 0
        assert outcome.failed == 0


@each_exercise
def test_has_four_to_seven_tasks(entry):
    assert 4 <= len(entry.parameters) <= 7


@each_exercise
@pytest.mark.parametrize("file", ["stub", "solution"])
def test_the_file_runs_and_draws_its_picture(entry, file, tmp_path):
    show = "import matplotlib.pyplot as plt, runpy, sys; plt.show = lambda: plt.savefig('a.png');"
    command = f"{show} runpy.run_path(sys.argv[1], run_name='__main__')"
    run = subprocess.run(
        [sys.executable, "-c", command, getattr(entry, file)],
        cwd=tmp_path,
        env=os.environ | {"MPLBACKEND": "Agg", "OPENBLAS_NUM_THREADS": "1"},
        capture_output=True,
        text=True,
        check=False,
    )
    assert (run.returncode, run.stderr) == (0, "")
    assert ("picture grows" in run.stdout) == (file == "stub")
    assert (tmp_path / "a.png").exists()


@each_exercise
@pytest.mark.parametrize(
    "formula", ["np.zeros_like(x)", "x + np.nan", "np.full_like(x, -np.inf)", "(x + 2) * -1e300"]
)
def test_nonsense_of_the_right_shape_earns_nothing_and_breaks_no_check(entry, formula, launcher):
    solution = entry.solution.read_text(encoding="utf-8")
    text = "import numpy as np" + SPOILER.format(
        formula=formula, solution=solution, tasks=list(entry.parameters)
    )
    answer = Answer("mistake", formula, entry.solution, text)
    result = grade_answer(entry, entry.load(), answer, launcher, seed=0)
    assert [(task.status, task.score) for task in result.tasks] == [("failed", 0)] * len(
        result.tasks
    )
