"""Student code that misbehaves costs only its own task, whether workers fork or spawn."""

import sys

import pytest

from grader.processes.meter import Limits

posix_only = pytest.mark.skipif(sys.platform == "win32", reason="needs signals or fork")

MISBEHAVIOUR = {
    "endless loop": ("while True: pass", "timeout", "endless loop"),
    "loop that catches all": (
        "while True:\n try:\n  while True: pass\n except BaseException: pass",
        "timeout",
        "CPU time",
    ),
    "loop inside C": ("return sum(range(10**13))", "timeout", "CPU time"),
    "sleep": ("import time; time.sleep(1000)", "timeout", "waiting"),
    "flood": ("while True: print('x' * 1000)", "timeout", "flood of output"),
    "sys.exit": ("import sys; sys.exit(0)", "error", "sys.exit"),
    "os._exit": ("import os; os._exit(0)", "error", "os._exit"),
    "KeyboardInterrupt": ("raise KeyboardInterrupt", "error", "KeyboardInterrupt"),
    "impossible array": ("return np.ones((10**8, 10**8))", "error", "out of memory"),
    "recursion": ("return double(x)", "error", "RecursionError"),
    "input": ("try: input('h? ')\nexcept Exception: pass", "error", "input()"),
    "changed argument": ("x *= 2\nreturn x", "failed", "changed its argument `x`"),
    "huge array": ("return np.broadcast_to(1.0, (10**6, 10**6))", "error", "too large"),
    "huge range": ("return range(10**12)", "error", "too large"),
    "generator": ("return (2 * value for value in x)", "error", "type generator"),
    "function": ("return double", "error", "type function"),
    "complex": ("return 2j * x", "error", "complex"),
    "circular list": ("loop = []; loop.append(loop); return loop", "error", "nested"),
    "unprintable error": (
        "class Odd(Exception):\n def __str__(self): raise ValueError\nraise Odd",
        "error",
        "Odd",
    ),
    "numpy spoiled": ("np.random.default_rng = np.asarray = None; 1 / 0", "error", "Zero"),
    "reference": ("from reference import kde", "error", "`reference`"),
    "grader": ("import grader._solutions.kde", "error", "`grader`"),
    "forbidden function": ("return np.kron(2, x)", "failed", "numpy.kron"),
    "forbidden class": ("from statistics import NormalDist as N; N()", "failed", "NormalDist"),
    "forbidden later": ("from colorsys import rgb_to_hls as f; f(1, 1, 1)", "failed", "rgb_to_hls"),
}


def assert_only_double_lost(result, status, words):
    double, *others = result.tasks
    assert (double.status, double.score) == (status, 0)
    assert words in double.message
    assert [task.status for task in others] == ["passed", "passed"]


@pytest.mark.parametrize("name", MISBEHAVIOUR)
def test_costs_only_its_task_and_names_the_cause(toy_both_ways, name):
    body, status, words = MISBEHAVIOUR[name]
    assert_only_double_lost(toy_both_ways.grade(double=body), status, words)


def test_memory_that_keeps_growing(toy_both_ways, monkeypatch):
    monkeypatch.setattr(toy_both_ways.launcher, "limits", Limits(memory=200 * 2**20))
    result = toy_both_ways.grade(double="kept = []\nwhile True: kept.append(np.ones(10**6))")
    assert_only_double_lost(result, "error", "too much memory")


@posix_only
def test_segfault_shows_its_line(toy_both_ways):
    result = toy_both_ways.grade(double="import ctypes; ctypes.string_at(0)")
    assert_only_double_lost(result, "error", "segmentation fault")
    assert "line 7: import ctypes; ctypes.string_at(0)" in result.tasks[0].message


@posix_only
def test_endless_loop_shows_its_line_and_is_waited_for_once(toy_both_ways):
    double = toy_both_ways.grade(double="while x[0]: abs(x)").tasks[0]
    assert "line 7: while x[0]: abs(x)" in double.message
    assert [check.status for check in double.checks] == ["timeout", "skipped"]


@posix_only
def test_closing_or_filling_every_descriptor(toy_both_ways):
    result = toy_both_ways.grade(double="import os; os.closerange(0, 100); return 2 * x")
    assert result.tasks[0].status == "error"
    scribble = (
        "import os\nfor fd in (3, 4):\n try: os.write(fd, b'junk' * 9)\n except OSError: pass"
    )
    assert_only_double_lost(toy_both_ways.grade(double=scribble), "error", "channel")


@posix_only
def test_a_worker_that_the_system_kills_once_costs_nothing(toy_both_ways):
    kill_once = "if not os.path.exists('killed'): open('killed', 'w'); os.kill(os.getpid(), 9)"
    assert toy_both_ways.grade("import os", double=f"{kill_once}\nreturn 2 * x").passed
    assert toy_both_ways.file.with_name("killed").exists()


HARMLESS = {
    "prints": "print(x, end='!'); import sys; print('é', file=sys.stderr)",
    "a million printed arrays": "for _ in range(10**5): print(x)",
    "raw output": "import os, sys; os.write(1, b'{' * 10**6); sys.stdout.buffer.write(b'\\xff')",
    "warnings": "import warnings; warnings.warn('old'); np.log(0 * x)",
    "breakpoint": "breakpoint()",
    "a thread left running": "import threading, time; threading.Timer(99, print).start()",
    "another folder": "import os; os.chdir(os.path.expanduser('~'))",
}


@pytest.mark.parametrize("name", HARMLESS)
def test_harmless_habits_fail_no_one(toy_both_ways, name):
    assert toy_both_ways.grade(double=HARMLESS[name] + "\nreturn 2 * x").passed


def test_plots_never_wait_for_a_window(toy_both_ways):
    top = "import matplotlib\nmatplotlib.use('TkAgg')\nimport matplotlib.pyplot as plt"
    result = toy_both_ways.grade(top, double="plt.show(); plt.pause(100); return 2 * x")
    assert result.passed
    assert not result.notes


def test_one_task_cannot_change_what_the_next_one_sees(toy_both_ways):
    result = toy_both_ways.grade(
        "state = []",
        double="state.append(1); return 2 * x",
        apply="assert not state; return function(x)",
    )
    assert result.passed


def test_exception_shows_only_the_students_lines(toy):
    toy.file.with_name("helper.py").write_text("import numpy\ndef go(x): numpy.linalg.inv(x)\n")
    failure = toy.grade("import helper", double="print('so far'); helper.go(x)").tasks[0].failure
    assert "LinAlgError" in failure.problem
    assert failure.lines == (
        "toy.py, line 7: print('so far'); helper.go(x)",
        "helper.py, line 2: def go(x): numpy.linalg.inv(x)",
    )
    assert failure.printed == "so far"


def test_forbidden_call_bound_at_the_top_under_another_name(toy):
    result = toy.grade(
        "from numpy import kron as times",
        double="return times(2, x)",
        apply="return times(1, function(x))",
    )
    assert_only_double_lost(result, "failed", "numpy.kron")
    assert result.tasks[0].mistake == "forbidden-call"


def test_a_task_bound_to_the_forbidden_call_itself(toy):
    result = toy.grade_bytes(b"from statistics import NormalDist as double")
    assert result.tasks[0].mistake == "forbidden-call"


@pytest.mark.parametrize(
    "route",
    [
        "import sys; sys.path.insert(0, {folder!r}); import kde",
        "exec(open({file!r}).read())",
        "import runpy; runpy.run_path({file!r})",
    ],
)
def test_a_solution_cannot_be_loaded_by_its_path(toy, route):
    from grader.course import Course

    solution = Course().entry("kde").solution
    body = route.format(folder=str(solution.parent), file=str(solution)) + "\nreturn 2 * x"
    assert_only_double_lost(toy.grade(double=body), "error", "holds the answers")


def test_student_code_sees_no_stray_variables(toy_both_ways, monkeypatch):
    from grader.processes.launcher import Launcher

    monkeypatch.setenv("SECRET_TOKEN", "1")
    method = "fork" if toy_both_ways.launcher.can_fork else "spawn"
    with Launcher(method=method) as toy_both_ways.launcher:
        body = "import os; assert 'SECRET_TOKEN' not in os.environ; return 2 * x"
        assert toy_both_ways.grade(double=body).passed
