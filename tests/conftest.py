"""A tiny course of its own for testing the engine, and a way to run the real command."""

import functools
import io
import json
import os
import re
import subprocess
import sys
import textwrap
import zipfile

import pytest
from hypothesis import settings

from grader import submission
from grader.course import Course
from grader.grading import Grading
from grader.processes.launcher import WHOLE_STACK, Launcher
from grader.source import Source
from grader.stubs import make_stub

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")

COMMAND = [sys.executable, "-P", "-m", "grader"]

TOPIC = '''
import numpy as np
from grader.checks import Exercise, close, described, follows, numbers

exercise = Exercise()
double = exercise.task(
    "double",
    hints=["Add x to itself.", "Or multiply."],
    mistakes={"triples": "That is three times x."},
    forbid=["numpy.kron", "statistics.NormalDist", "colorsys.rgb_to_hls"],
    seconds=1,
)

@double.check(points=1)
def of_few(student, rng):
    """Doubles a few numbers."""
    x = rng.uniform(1, 2, 3)
    yield close(student(x), 2 * x, at={"x": x}, mistakes={"triples": 3 * x})

@double.check(points=2)
def of_many(student, rng):
    """Doubles many numbers."""
    x = rng.uniform(1, 2, 50)
    yield close(student(x), 2 * x, at={"x": x})

draw = exercise.task("draw", hints=["Use rng."], seconds=3)

@draw.random_check(points=1, size=2000)
def is_uniform(student, rng, n):
    """The draws are uniform."""
    yield follows(numbers(student(n, student.rng), (n,)), lambda x: np.clip(x, 0, 1))

apply = exercise.task("apply", hints=["Call it."], seconds=3)

def square(x):
    return x**2

@apply.check(points=1)
def calls_the_function(student, rng):
    """Calls the function."""
    x = rng.uniform(1, 2, 4)
    yield close(student.many((described("a square", square), value) for value in x), x**2)
'''

SOLUTION = '''\
"""A toy. It forbids numpy.kron, statistics.NormalDist and colorsys.rgb_to_hls."""
import numpy as np

def double(x):
    ### BEGIN SOLUTION
    return 2 * x
    ### END SOLUTION

def draw(n, rng):
    ### BEGIN SOLUTION
    return rng.random(n)
    ### END SOLUTION

def apply(function, x):
    ### BEGIN SOLUTION
    return function(x)
    ### END SOLUTION
'''

RIGHT = {"double": "return 2 * x", "draw": "return rng.random(n)", "apply": "return function(x)"}


def toy_answer(top="", **bodies):
    """The toy's solution, with other bodies for some functions and `top` from line 3 on."""
    text = SOLUTION.replace("as np\n", "as np\n" + textwrap.dedent(top).lstrip("\n") + "\n", 1)
    for name, body in bodies.items():
        text = text.replace(RIGHT[name], textwrap.indent(textwrap.dedent(body), "    ").strip())
    return text


def notebook(*cells):
    code = [{"cell_type": "code", "source": cell.splitlines(keepends=True)} for cell in cells]
    return json.dumps({"cells": [{"cell_type": "markdown", "source": "def no(:"}, *code]})


def code_blocks(page):
    return re.findall(r"(?s)```python\n(.*?)```", page)


def write_tree(folder, files):
    for name, contents in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(contents if isinstance(contents, bytes) else contents.encode())
    return folder


def zipped(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, contents in files.items():
            archive.writestr(name, contents)
    return buffer.getvalue()


class Toy:
    def __init__(self, folder, launcher):
        self.launcher = launcher
        (folder / "toy course").mkdir()
        self.folders = [
            folder / "toy course" / name for name in ("topics", "exercises", "solutions")
        ]
        for path, text in zip(self.folders, (TOPIC, make_stub(SOLUTION), SOLUTION), strict=True):
            path.mkdir()
            (path / "toy.py").write_text(text)
        (folder / "toy course" / "statgrade.toml").write_text("")
        self.file = folder / "étudiant 1" / "toy.py"
        self.file.parent.mkdir()

    @property
    def course(self):
        return Course(self.folders[0].parent)

    @property
    def entry(self):
        return self.course.entry("toy")

    def grade(self, top="", *, seed=0, only=(), **bodies):
        return self.grade_bytes(toy_answer(top, **bodies).encode(), seed, only)

    def grade_bytes(self, contents, seed=0, only=()):
        self.file.write_bytes(contents)
        entry, source = self.entry, Source.read(self.file)
        with entry.started(source, self.launcher, seed) as program:
            return Grading(entry.name, entry.load(), program, seed).result(only)


METHODS = ["fork", "spawn"] if sys.platform == "linux" else ["spawn"]


@pytest.fixture(scope="session")
def launcher():
    with Launcher(WHOLE_STACK) as shared:
        yield shared


@pytest.fixture
def toy(tmp_path, launcher):
    return Toy(tmp_path, launcher)


@pytest.fixture(params=METHODS)
def toy_both_ways(request, tmp_path, monkeypatch):
    monkeypatch.setattr(submission, "EXPERIMENT_SECONDS", 0.5)
    with Launcher(method=request.param) as own:
        yield Toy(tmp_path, own)


def run_grade(*arguments, cwd, stdin="", **variables):
    return subprocess.run(
        [*COMMAND, *map(str, arguments)],
        cwd=cwd,
        env=os.environ | {"PYTHONIOENCODING": "utf-8"} | variables,
        input=stdin,
        capture_output=True,
        encoding="utf-8",
        check=False,
    )


@pytest.fixture
def grade(tmp_path):
    """Run the command as a user would, in an empty folder."""
    return functools.partial(run_grade, cwd=tmp_path)
