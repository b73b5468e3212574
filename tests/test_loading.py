"""Outside the functions: top-level statements, syntax errors, and how files are saved."""

import pytest
from conftest import toy_answer

from grader.errors import InputError
from grader.source import Source


@pytest.mark.parametrize(
    ("statement", "words"),
    [
        ("data = np.loadtxt('missing.txt')", "FileNotFoundError"),
        ("while True: pass", "__main__"),
        ("import os; os._exit(1)", "os._exit"),
        ("import sys; sys.exit()", "sys.exit"),
        ("name = input()", "input()"),
        ("import no_such_package", "no_such_package"),
        ("from solutions.kde import *", "holds the answers"),
    ],
)
def test_top_level_failure_is_reported_and_functions_are_graded(toy_both_ways, statement, words):
    result = toy_both_ways.grade(f"{statement}\nTWO = float(2)", double="return TWO * x")
    (note,) = result.notes
    assert note.line == 3
    assert words in note.failure.message
    assert f"line 3: {statement}" in note.failure.message
    assert result.passed


def test_one_missing_file_gives_one_note_and_is_named_where_it_matters(toy):
    top = "data = np.loadtxt('missing.txt')\nmean = data.mean()\nprint(mean)"
    result = toy.grade(top, double="return mean * x")
    assert [note.line for note in result.notes] == [3]
    assert "`mean` is missing because line 3 could not run" in result.tasks[0].message


def test_a_slow_statement_that_a_task_needs_gets_its_time(toy_both_ways):
    top = "import time\nwhile True: pass\nTWO = time.sleep(0.7) or 2"
    result = toy_both_ways.grade(top, double="return TWO * x", only=["double"])
    assert result.passed
    assert [note.line for note in result.notes] == [4]


def test_many_overruns_do_not_add_up(toy, monkeypatch):
    monkeypatch.setattr("grader.submission.EXPERIMENT_SECONDS", 0.2)
    result = toy.grade("while True: pass\n" * 200)
    assert result.passed
    assert len(result.notes) == 5


def test_data_beside_the_file_is_found_and_main_is_not_run(toy):
    toy.file.with_name("factor.txt").write_text("2")
    top = "TWO = np.loadtxt('factor.txt')\nif __name__ == '__main__': TWO = 3"
    assert toy.grade(top, double="return TWO * x").passed


@pytest.mark.parametrize(
    "statement",
    [
        "with open('results.txt', 'w') as file:\n    while True: pass",
        "np.savetxt('results.txt', [3]); assert np.loadtxt('results.txt') == 3",
        "print(4, file=open('results.txt', 'a')); assert np.loadtxt('results.txt').sum() == 6",
        "import pathlib; pathlib.Path(__file__).with_name('results.txt').write_bytes(b'')",
        "import os; os.remove('results.txt')",
        "import os; open('new.txt', 'w').close(); os.replace('new.txt', 'results.txt')",
        "import os; os.open('results.txt', os.O_WRONLY | os.O_TRUNC)",
        "import shutil; shutil.rmtree('.')",
    ],
)
def test_grading_never_damages_a_students_files(toy_both_ways, statement):
    results = toy_both_ways.file.with_name("results.txt")
    results.write_text("2\n")
    result = toy_both_ways.grade(statement, only=["double"])
    assert results.read_text() == "2\n"
    assert result.passed
    assert not any("Assertion" in note.failure.message for note in result.notes)


def test_a_function_may_keep_a_log_and_use_temporary_files(toy):
    body = """
        import tempfile
        with tempfile.TemporaryDirectory() as folder, open("log.txt", "w") as log:
            np.save(f"{folder}/x.npy", x), np.savez("arrays.npz", x), log.write("called")
            return np.load(f"{folder}/x.npy") + np.load("arrays.npz")["arr_0"]
    """
    assert toy.grade(double=body).passed
    assert toy.grade(double=body, seed=1).passed


def test_future_imports_and_dataclasses_work(toy):
    text = "from __future__ import annotations\n" + toy_answer(
        "import dataclasses\n@dataclasses.dataclass\nclass Point:\n    x: Undefined"
    )
    result = toy.grade_bytes(text.encode())
    assert result.passed
    assert not result.notes


@pytest.mark.parametrize(
    "body", ["return 2 * * x", "return (2 * x", "return 'x", "if x\n  pass", ""]
)
def test_syntax_error_shows_its_line_and_costs_one_task(toy, body):
    result = toy.grade(double=body)
    assert [task.status for task in result.tasks] == ["error", "passed", "passed"]
    assert f"SyntaxError on line {7 if body else 5}" in result.tasks[0].message


@pytest.mark.parametrize("line", ["%matplotlib inline", "return 1", "print 'old'"])
def test_syntax_error_outside_the_functions_costs_no_points_but_is_no_pass(toy, line):
    result = toy.grade(line)
    assert result.score == result.max_score
    assert not result.passed
    assert [note.line for note in result.notes] == [3]


def test_unclosed_docstring_earns_nothing(toy):
    result = toy.grade('"""never closed')
    assert result.score == 0
    assert "line 3" in result.tasks[0].message


def test_absent_function_and_empty_file_are_still_to_do(toy):
    assert [task.status for task in toy.grade_bytes(b"").tasks] == ["todo"] * 3


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252", "mac-roman"])
def test_any_usual_encoding_gives_the_same_verdicts(toy, encoding, newline):
    text = toy_answer("# Søren's café\nlabel = '\\sigma in µm'", double="return 1 / 0")
    assert toy.grade_bytes(text.replace("\n", newline).encode(encoding)) == toy.grade_bytes(
        text.encode()
    )


def test_a_name_in_another_encoding_is_explained(toy):
    result = toy.grade_bytes(toy_answer(double="høj = 2; return høj * x").encode("cp1252"))
    assert "UTF-8" in result.tasks[0].message


@pytest.mark.parametrize(
    ("contents", "words"),
    [
        (b"#" * 1_000_001, "over the limit"),
        (b"x = 1\n" * 5001, "top-level statements"),
        (b"PK\x03\x04\x00\x00", "not plain text"),
        (b"x = " + b"-" * 100_000 + b"1", "nested too deeply"),
    ],
    ids=["large", "many statements", "binary", "deep"],
)
def test_files_past_a_limit_are_refused(tmp_path, contents, words):
    (tmp_path / "toy.py").write_bytes(contents)
    with pytest.raises(InputError, match=words):
        Source.read(tmp_path / "toy.py")
