"""A student's loop: progress, hints, solutions, resets, watching, debugging and reports."""

import json
import os
import queue
import signal
import subprocess
import sys
import threading

import pytest
from conftest import COMMAND, notebook, write_tree

from grader.course import Course
from grader.stubs import functions

KDE = Course().entry("kde")
SOLUTION, STUB = KDE.solution.read_text(encoding="utf-8"), KDE.stub_text
FIRST_DONE = STUB.replace(functions(STUB)["gaussian_kde"], functions(SOLUTION)["gaussian_kde"])
WRONG = SOLUTION.replace("kernels.mean(", "kernels.sum(", 1)


@pytest.fixture
def kde(grade, tmp_path):
    grade("init", "my course")
    return tmp_path / "my course" / "kde.py"


def test_progress_shows_what_is_next(grade, tmp_path):
    assert "grade init course" in grade().stdout
    grade("init", "w")
    assert "Next: write mean_and_error in w/monte_carlo.py" in grade().stdout.replace("\\", "/")
    write_tree(tmp_path, {"w/kde.py": FIRST_DONE})
    assert "not graded yet" in grade().stdout
    grade("kde")
    grade("kde", KDE.solution)  # not the student's file
    text = grade().stdout
    assert "\n1 of " in text
    assert f"Next: write {list(KDE.parameters)[1]}" in text
    write_tree(tmp_path, {"w/kde.py": WRONG})
    assert "not graded yet" in grade().stdout
    grade("kde")
    assert "Next: fix gaussian_kde" in grade().stdout


@pytest.mark.parametrize("text", ["", "[]", '{"format": 1, "tasks": {"kde": 3}}', '{"format": 2}'])
def test_a_damaged_or_later_progress_file_stops_nothing(grade, kde, text):
    file = write_tree(kde.parent, {".statgrade/progress.json": text}) / ".statgrade/progress.json"
    assert (grade().returncode, grade("kde").returncode) == (0, 1)
    assert (file.read_text() == text) == (text == '{"format": 2}')


def test_hints_come_one_at_a_time(grade, kde):
    grade("kde")
    first, second = grade("hint").stdout, grade("hint").stdout
    assert "Try one data point" in first
    assert ("Hint 2" in first, "Hint 2" in second) == (False, True)
    assert "mcmc: r_hat\n  Hint 1" in grade("hint", "--task", "r_hat").stdout


def test_a_solution_is_shown_once_it_passes_or_on_request(grade, kde):
    held = grade("solution", "kde")
    assert (held.returncode, held.stdout) == (1, "")
    kde.write_text(FIRST_DONE, encoding="utf-8")
    assert grade("solution", "kde").stdout.count("def ") == 1
    shown = grade("solution", "kde", "--task", "loo_bandwidth", "--anyway").stdout
    assert shown.startswith("def loo_bandwidth")
    assert "###" not in shown


def test_reset_keeps_every_backup(grade, kde):
    for text in (b"# caf\xe9\r\n", b"second"):
        kde.write_bytes(text)
        assert grade("reset", "kde").returncode == 0
        assert kde.read_text(encoding="utf-8") == STUB
    backups = (kde.parent / ".statgrade/backups").iterdir()
    assert {path.read_bytes() for path in backups} == {b"# caf\xe9\r\n", b"second"}


def test_reset_of_one_task_leaves_the_rest(grade, kde):
    broken = SOLUTION.replace("kernels.mean(", "kernels.mean((", 1) + "# mine\n"
    kde.write_bytes(broken.replace("\n", "\r\n").encode())
    grade("reset", "kde", "--task", "gaussian_kde")
    expected = SOLUTION.replace(
        functions(SOLUTION)["gaussian_kde"], functions(STUB)["gaussian_kde"]
    )
    assert kde.read_bytes() == (expected + "# mine\n").replace("\n", "\r\n").encode()


def test_reset_adds_a_task_that_an_older_file_lacks(grade, kde):
    old = "import numpy as np\nArray = np.ndarray\n\nif __name__ == '__main__':\n    pass\n"
    write_tree(kde.parent, {"top_mass.py": old})
    grade("reset", "top-mass", "--task", "plot_curve")
    result = json.loads(grade("top-mass", "--task", "plot_curve", "--format", "json").stdout)
    assert result["notes"] == []
    assert "Not written yet" in result["tasks"][0]["message"]


@pytest.mark.skipif(sys.platform == "win32", reason="sends SIGINT")
def test_watch_survives_syntax_errors_renames_and_a_missing_file(kde):
    kde.write_text(WRONG, encoding="utf-8")
    watcher = subprocess.Popen(
        [*COMMAND, "watch", "kde"], cwd=kde.parent, stdout=subprocess.PIPE, encoding="utf-8"
    )
    lines = queue.SimpleQueue()
    threading.Thread(target=lambda: [*map(lines.put, watcher.stdout)], daemon=True).start()

    def wait_for(words):
        while words not in lines.get(timeout=120):
            continue

    try:
        wait_for("is 1/N missing?")
        kde.write_text("def gaussian_kde(:", encoding="utf-8")
        wait_for("SyntaxError")
        kde.write_bytes(b"\0\0")
        wait_for("not plain text")
        kde.rename(kde.with_name("kde.py~"))
        write_tree(kde.parent, {"mine.py": WRONG, "kde.tmp": "from mine import *"})
        kde.with_name("kde.tmp").replace(kde)
        wait_for("is 1/N missing?")
        write_tree(kde.parent, {"mine.py": SOLUTION + "# fixed"})
        wait_for("Score: 18 of 18")
        watcher.send_signal(signal.SIGINT)
        assert watcher.wait(60) == 130
    finally:
        watcher.kill()


def test_debug_stops_at_a_breakpoint_with_the_same_inputs(grade, kde):
    kde.write_text("def gaussian_kde(x, data, h):\n    breakpoint()\n    return x\n")
    run = grade("kde", "--debug", stdin="p f'h is {h:.7g}'\nc\n")
    shown = run.stdout.partition("bandwidth=")[2].partition(")")[0]
    assert f"h is {shown}" in run.stdout
    assert (run.returncode, run.stderr) == (1, "")


def test_debug_reaches_the_failing_call_of_a_batch_with_its_random_numbers(grade, kde):
    rare = "def metropolis(f, start, size, n, rng):\n u = rng.random()\n"
    rare += " assert u > 0.01, u\n return [u] * n"
    write_tree(kde.parent, {"mcmc.py": rare})
    run = grade("mcmc", "--task", "metropolis", "--debug", stdin="c\np 'u is', u\nq\n")
    value = run.stdout.partition("AssertionError: ")[2].split()[0]
    assert f"('u is', {value})" in run.stdout


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("grade top", "top-mass-binned"),
        ("grade wa", "watch"),
        ("grade kde --task g", "gaussian_kde"),
        ("grade hint kde --task g", "gaussian_kde"),
        ("grade reset mc", "mcmc"),
    ],
)
def test_completion(line, expected, tmp_path):
    words = {
        "_GRADE_COMPLETE": "bash_complete",
        "COMP_WORDS": line,
        "COMP_CWORD": str(line.count(" ")),
    }
    run = subprocess.run(
        COMMAND, cwd=tmp_path, env=os.environ | words, capture_output=True, text=True, check=True
    )
    assert f"plain,{expected}" in run.stdout.split()


@pytest.mark.parametrize("encoding", ["cp1252", "cp437"])
def test_a_windows_console_can_tell_a_pass_from_a_failure(kde, encoding):
    kde.write_text(WRONG, encoding="utf-8")
    env = os.environ | {"PYTHONIOENCODING": encoding}
    text = subprocess.run([*COMMAND, "kde", kde], env=env, capture_output=True, check=False).stdout
    assert b"\nx gaussian_kde" in text
    assert b"\n+ " in text
    assert text.count(b"?") == 1  # the advice is a question


@pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal")
@pytest.mark.parametrize("no_colour", ["", "1"])
def test_colour_only_on_a_terminal_that_wants_it(no_colour):
    ours, theirs = os.openpty()
    subprocess.run(
        [*COMMAND, "list"], stdout=theirs, env=os.environ | {"NO_COLOR": no_colour}, check=True
    )
    assert (b"\x1b[" in os.read(ours, 10_000)) != bool(no_colour)


def test_a_closed_pipe_is_no_error():
    reader, writer = os.pipe()
    os.close(reader)
    run = subprocess.run([*COMMAND, "list"], stdout=writer, stderr=subprocess.PIPE, check=False)
    assert run.stderr == b""


def test_a_report_stands_alone_and_overwrites_no_other_page(grade, kde):
    kde.write_text(WRONG + "# <script>alert(1)</script>", encoding="utf-8")
    for _ in range(2):
        assert "kde-report.html" in grade("kde", "--report").stdout
    report = kde.with_name("kde-report.html")
    page = report.read_text(encoding="utf-8")
    assert all(part in page for part in ("<math", "is 1/N missing?", "The reference's"))
    assert not any(part in page for part in ("<script", "src=", "href="))
    report.write_text("mine")
    assert grade("kde", "--report").returncode == 2
    assert report.read_text() == "mine"


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("\ndef compact_kde", "\n def compact_kde"),
        ("    ### END SOLUTION", "return y\n    z = 1"),
        ("def gaussian_kde(", "def gaussian_kde ("),
        ("Array = ", "Other = "),
    ],
)
def test_reset_of_a_damaged_task_takes_no_more_than_that(grade, kde, old, new):
    kde.write_text(SOLUTION.replace(old, new, 1), encoding="utf-8")
    grade("reset", "kde", "--task", "gaussian_kde")
    text = kde.read_text(encoding="utf-8").replace("\n def compact", "\ndef compact")
    kde.write_text(text, encoding="utf-8")
    assert functions(text) == functions(SOLUTION) | {
        "gaussian_kde": functions(STUB)["gaussian_kde"]
    }
    assert text.count("def gaussian_kde") == text.count("\nArray = ") == 1


def test_debug_leaves_files_alone_and_stops_without_a_breakpoint_of_its_own(grade, kde):
    top = "import numpy as np\nnp.savetxt('a.txt', [0])\nopen('a.txt', 'w').close()\n"
    code = top + "def other(): breakpoint()\ndef gaussian_kde(*_): raise SystemExit(0)"
    write_tree(kde.parent, {"kde.py": code, "a.txt": "results"})
    run = grade("kde", "--debug", stdin="c\nq\n")
    assert (run.returncode, run.stdout.count("(Pdb)")) == (1, 2)
    assert kde.with_name("a.txt").read_text() == "results"


def test_work_in_another_file_is_never_passed_over(grade, kde):
    write_tree(kde.parent, {"kde.py": STUB + "# a note", "kde.ipynb": notebook(SOLUTION)})
    assert grade("kde").returncode == 0
    write_tree(kde.parent, {"kde.py": FIRST_DONE})
    assert "kde.ipynb has work in it too" in grade("kde").stderr
    assert "Name the one to pack" in grade("submit").stderr
