"""The `grade` command, run as a user runs it."""

import json
import shlex
from xml.etree import ElementTree

import pytest
from click.testing import CliRunner

from grader import cli
from grader.course import Course

COURSE = Course()
KDE = COURSE.entry("kde")
SOLUTION = KDE.solution.read_text(encoding="utf-8")
WITHOUT_1_OVER_N = SOLUTION.replace("kernels.mean(", "kernels.sum(", 1)


def write(path, text):
    path.write_text(text, encoding="utf-8")
    return path


def test_a_students_first_steps(grade, tmp_path):
    assert grade("init", "course").returncode == 0
    stub = grade("kde")
    assert stub.returncode == 1
    assert "Score: 0 of 18" in stub.stdout
    write(tmp_path / "course" / "kde.py", SOLUTION)
    (tmp_path / "course" / "plots").mkdir()
    for folder in (".", "course", "course/plots"):
        solved = grade("kde", cwd=tmp_path / folder)
        assert (solved.returncode, solved.stderr) == (0, "")
        assert "Score: 18 of 18" in solved.stdout


def test_init_never_overwrites_and_restores_what_is_missing(grade, tmp_path):
    grade("init", "course")
    mine = write(tmp_path / "course" / "kde.py", "# mine")
    (tmp_path / "course" / "mcmc.py").unlink()
    (tmp_path / "course" / "top_mass.py").rename(tmp_path / "course" / "Top-Mass.py")
    assert grade("init", "course").returncode == 0
    assert mine.read_text() == "# mine"
    assert (tmp_path / "course" / "mcmc.py").read_bytes() == COURSE.entry("mcmc").stub.read_bytes()
    assert not (tmp_path / "course" / "top_mass.py").exists()
    assert "Top-Mass.py" in grade("top_mass").stdout


def test_a_format_1_workspace_is_found(grade, tmp_path):
    (tmp_path / "old" / ".statgrade").mkdir(parents=True)
    write(tmp_path / "old" / ".statgrade" / "workspace.json", '{"format": 1}\n')
    write(tmp_path / "old" / "kde.py", SOLUTION)
    assert grade("kde").returncode == 0


def test_two_workspaces_are_not_guessed_between(grade):
    grade("init", "a"), grade("init", "b")
    run = grade("kde")
    assert run.returncode == 2
    assert "Several files" in run.stderr


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["liklihood"], "Did you mean 'likelihood'?"),
        (["course/kde.py"], "Did you mean 'kde'?"),
        (["lsit"], "Did you mean 'list'?"),
        (["verify", "mcm"], "Did you mean 'mcmc'?"),
        (["kde"], "grade init course"),
        (["kde", "absent.py"], "There is no absent.py"),
        (["kde", "."], "is a folder"),
        (["kde", "--task", "gausian_kde"], "Did you mean 'gaussian_kde'?"),
        (["kde", "--seed", "x"], "--seed"),
        (["init", f"{__file__}/inside"], "Cannot make a workspace"),
    ],
)
def test_a_wrong_call_gets_status_2_and_a_clear_message(grade, arguments, words):
    run = grade(*arguments)
    assert (run.returncode, run.stdout) == (2, "")
    assert words in run.stderr
    assert "Traceback" not in run.stderr


def test_a_fault_of_the_grader_gets_status_3_and_no_score(monkeypatch):
    monkeypatch.setattr("reference.kde.density", None)
    run = CliRunner().invoke(cli.main, ["kde", str(KDE.solution), "--format", "json"])
    assert (run.exit_code, run.stdout) == (3, "")
    assert "The grader is at fault" in run.stderr


def test_json_is_all_that_is_printed(grade, tmp_path):
    noisy = "import os; print('hello'); os.write(1, b'raw'); 1 / 0\n" + WITHOUT_1_OVER_N
    run = grade("kde", write(tmp_path / "a.py", noisy), "--format", "json", "--seed", 987654321)
    record = json.loads(run.stdout)
    assert (record["schema"], record["exercise"], record["seed"]) == (1, "kde", 987654321)
    assert record["score"] == sum(task["score"] for task in record["tasks"]) < record["max_score"]
    first = record["tasks"][0]
    assert (first["name"], first["status"], first["mistake"]) == (
        "gaussian_kde",
        "failed",
        "no-1/N",
    )
    assert not any("987654321" in task["message"] for task in record["tasks"])
    assert [note["line"] for note in record["notes"]] == [1]


def test_the_repeat_command_repeats_the_failure(grade, tmp_path):
    write(tmp_path / "my kde; v2.py", WITHOUT_1_OVER_N)
    first = json.loads(grade("kde", "my kde; v2.py", "--seed", -3, "--format", "json").stdout)
    _, *repeat = shlex.split(first["tasks"][0]["repeat"])
    assert json.loads(grade(*repeat, "--format", "json").stdout)["tasks"] == first["tasks"][:1]


def test_one_cause_gives_one_message(grade, tmp_path):
    text = grade("kde", write(tmp_path / "a.py", WITHOUT_1_OVER_N)).stdout
    assert text.count("is 1/N missing?") == text.count("observed") == 1
    assert text.count("It calls gaussian_kde") == 2  # adaptive_kde needs only its ratios


def test_hints_are_shown_on_request(grade):
    assert "hint " not in grade("kde", KDE.stub).stdout
    assert "Try one data point" in grade("kde", KDE.stub, "--hints").stdout


def test_a_students_text_stays_text(grade, tmp_path):
    hostile = (
        "def gaussian_kde(*_):\n print('\\x1b[2J\\0'); raise OSError(']]><b>\\x1b[31m\\ud800')"
    )
    path = write(tmp_path / "a.py", hostile)
    text = grade("kde", path).stdout
    assert "\x1b" not in text
    assert "\\x1b[2J\\x00" in text
    suite = ElementTree.fromstring(grade("kde", path, "--format", "junit").stdout)[0]
    assert [suite.get(count) for count in ("tests", "errors", "failures")] == ["7", "1", "6"]
    assert "]]><b>" in suite.find("testcase/error").text


def test_a_console_without_unicode(grade):
    run = grade("kde", KDE.solution, PYTHONIOENCODING="ascii")
    assert (run.returncode, run.stderr) == (0, "")


def test_list(grade):
    listed = json.loads(grade("list", "--format", "json").stdout)
    assert {each["name"]: each["tasks"] for each in listed} == {
        name: [task.name for task in entry.load().tasks] for name, entry in COURSE.entries.items()
    }
    assert len(grade("list").stdout.splitlines()) == len(listed)


@pytest.mark.parametrize("arguments", [["list"], ["--help"]])
def test_quick_commands_do_not_load_numpy(grade, arguments):
    run = grade(*arguments, PYTHONPROFILEIMPORTTIME="1")
    assert "click" in run.stderr
    assert "numpy" not in run.stderr


def test_demo_shows_both_verdicts(grade):
    run = grade("demo")
    assert run.returncode == 0
    assert run.stdout.index("✓ metropolis") < run.stdout.index("✗ metropolis")
    assert "You draw again" in run.stdout
