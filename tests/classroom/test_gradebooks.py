"""Filling in Canvas and Moodle files, however a spreadsheet saved them."""

import csv
import io

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from grader import sheets
from grader.classroom.gradebooks import Gradebook
from grader.classroom.marking import Marked, Outcome, TaskMark
from grader.classroom.overrides import Override
from grader.classroom.roster import Handin
from grader.classroom.standings import Standing
from grader.course import Course
from grader.errors import InputError

CANVAS = [
    ["Student", "ID", "SIS Login ID", "Section", "KDE (71)", "Week 2 (72)", "Essay (73)"],
    ["    Points Possible", "", "", "", "18", "10", "5"],
    ["Først, Één", "11", "abc11", "A", "", "", "4.5"],
    ["Second, Two", "12", "abc12", "A", "", "EX", ""],
    ["Third, Three", "13", "abc13", "A", "3", "", ""],
    ["Absent, Four", "14", "abc14", "A", "", "", ""],
]
MOODLE = [
    [
        "Identifier",
        "Full name",
        "Status",
        "Grade",
        "Maximum Grade",
        "Last modified (grade)",
        "Feedback comments",
    ],
    ["Participant 11", "Één Først", "Submitted for grading - 2 hours late", "", "100", "-", ""],
    ["Participant 12", "Two Second", "Submitted for grading", "", "100", "-", "Mine"],
]


def standing(name, lms_id, kde, mcmc, overrides=None):
    def outcome(score):
        if score is None:
            return Outcome(problem="Several files")
        return Outcome("key", tasks={"task": TaskMark("failed", score, None, "")}, is_attempt=True)

    marked = Marked(Handin(name, lms_id), {"kde": outcome(kde), "mcmc": outcome(mcmc)}, {}, "")
    return Standing(marked, overrides or {}, {"kde": 18, "mcmc": 22})


CLASS = [
    standing("førstéén", "11", 9, 12, {"kde": Override(comments={"": "a < b"})}),
    standing("two_second", "", 18, 22),
    standing("ABC13", "", None, 1),
    standing("unknown", "99", 1, 1),
]


def saved(rows, form):
    if form == "xlsx":
        workbook, buffer = openpyxl.Workbook(), io.BytesIO()
        for row in rows:
            workbook.active.append(
                [cell if sheets.number(cell) is None else float(cell) for cell in row]
            )
        workbook.save(buffer)
        return buffer.getvalue()
    encoding, delimiter, above = form
    text = io.StringIO()
    cells = [[c.replace("4.5", "4,5") if delimiter == ";" else c for c in row] for row in rows]
    csv.writer(text, delimiter=delimiter).writerows([*cells, [""] * 7])
    return (above + text.getvalue()).encode(encoding)


FORMS = [
    ("utf-8", ",", ""),
    ("utf-8-sig", ",", "Autumn term,,\r\n\r\n"),
    ("cp1252", ";", "sep=;\r\n"),
    ("utf-16", "\t", ""),
    "xlsx",
]


def fill(tmp_path, contents, *columns):
    (tmp_path / "book").write_bytes(contents)
    gradebook = Gradebook(tmp_path / "book", columns, Course())
    remarks = gradebook.fill(CLASS, tmp_path)
    assert (tmp_path / "book").read_bytes() == contents
    with (tmp_path / gradebook.file_name).open(encoding="utf-8-sig") as file:
        return list(csv.reader(file)), " ".join(remarks), gradebook


@pytest.mark.parametrize("form", FORMS, ids=str)
def test_canvas(tmp_path, form):
    rows, remarks, _ = fill(tmp_path, saved(CANVAS, form), "kde=kde", "Week 2=kde+mcmc")
    assert [row[:4] for row in rows] == [row[:4] for row in CANVAS]
    assert [row[4:] for row in rows[2:]] == [
        ["9", "5.25", "4.5"],
        ["18", "EX", ""],
        ["3", "", ""],
        ["", "", ""],
    ]
    assert "unknown matches no single row" in remarks
    assert "out of 40 were scaled to 10" in remarks


def test_canvas_columns_named_for_exercises_need_no_option(tmp_path):
    assert fill(tmp_path, saved(CANVAS, FORMS[0]))[0][2][4:] == ["9", "", "4.5"]


@pytest.mark.parametrize("form", FORMS, ids=str)
def test_moodle(tmp_path, form):
    rows, _, gradebook = fill(tmp_path, saved(MOODLE, form))
    assert rows[1] == [*MOODLE[1][:3], "52.5", "100", "-", "kde: 9 of 18. mcmc: 12 of 22. a &lt; b"]
    assert rows[2] == [*MOODLE[2][:3], "100", *MOODLE[2][4:]]
    assert [gradebook.is_late(row) for row in MOODLE[1:]] == [True, False]


def test_moodle_in_another_language(tmp_path):
    russian = [
        ["Идентификатор", "Полное имя", "Статус", "Оценка", "Максимальная оценка", "Изменение"],
        ["Участник 11", "Первый Студент", "Отправлено", "", "40,00", "-"],
    ]
    rows, _, _ = fill(tmp_path, saved(russian, ("cp1251", ";", "")))
    assert rows == [russian[0], [*russian[1][:3], "21", "40.00", "-"]]


@pytest.mark.parametrize(
    ("contents", "columns", "words"),
    [
        (b"a,b\n1,2\n", [], "no header row"),
        (b"", [], "no header row"),
        (b"Student,ID,Section,Essay (1)\n", [], "--column"),
        (b"Student,ID,Section,Essay (1)\n", ["Esay"], "Did you mean"),
        (b"Student,ID,Section,A (1),A (2)\n", ["A"], "could be any"),
        (b"Student,ID,Section,kde\nA, B,1,x,2\n", [], "line 2: there are more cells"),
    ],
)
def test_an_unclear_gradebook_is_refused(tmp_path, contents, columns, words):
    with pytest.raises(InputError, match=words):
        fill(tmp_path, contents, *columns)


@given(st.text(st.characters(codec="utf-8", exclude_characters="\0"), min_size=2))
def test_no_cell_becomes_a_formula(tmp_path_factory, text):
    path = tmp_path_factory.getbasetemp() / "cells.csv"
    sheets.write_table(path, [[sign + text for sign in ("=", "@", " =", "")]], mark_encoding=False)
    with path.open(encoding="utf-8", newline="") as file:
        (row,) = csv.reader(file)
    assert all(cell.startswith("'") for cell in row[:3])
    assert row[3] in (text, "'" + text)
