"""A saved notebook gets the score of the same code in a script."""

import pytest
from conftest import notebook, toy_answer

from grader.errors import InputError


@pytest.fixture
def grade_cells(toy):
    toy.file = toy.file.with_suffix(".ipynb")
    return lambda *cells: toy.grade_bytes(notebook(*cells).encode())


def test_magics_and_shell_commands_are_never_run(toy, grade_cells):
    result = grade_cells(
        "%matplotlib inline\n!touch ran\nfiles = !touch ran\nif True:\n    %pip install x\nlen?",
        "%%bash\ntouch ran",
        "%%time\nONE = 1",
        "%time TWO = (ONE + 4\n) - 3",
        "THREE = (7\n% 4)\ndisplay(THREE)",
        toy_answer(double="return (TWO + THREE - 3) * x"),
    )
    assert result.passed
    assert not result.notes
    assert not toy.file.with_name("ran").exists()


def test_the_last_definition_counts_and_a_broken_cell_costs_only_itself(grade_cells):
    result = grade_cells("def double(x): return 0", 'x = """open', toy_answer(), "\n1 / 0")
    assert result.score == result.max_score
    assert [note.place for note in result.notes] == ["cell 2, line 1", "cell 4, line 2"]


def test_an_exception_shows_its_cell(grade_cells):
    result = grade_cells(toy_answer(), "def double(x):\n    return [y for _ in x]")
    assert result.tasks[0].failure.lines == ("toy.ipynb, cell 2, line 2: return [y for _ in x]",)


@pytest.mark.parametrize("text", ["", "<html>", "[]", '{"cells": [1]}', "[" * 100_000], ids=len)
def test_a_damaged_notebook_is_refused(toy, text):
    toy.file = toy.file.with_suffix(".ipynb")
    with pytest.raises(InputError, match="not a notebook"):
        toy.grade_bytes(text.encode())
