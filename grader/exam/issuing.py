"""`grade exam`: a zip for each student, with the questions, their own data and an answer sheet."""

import csv
import io
import re
import zipfile
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from grader.course import Entry
from grader.errors import InputError
from grader.exam.questions import Exam, Paper
from grader.exam.register import Register
from grader.exam.sheet import FILE_NAME
from grader.lessons import Lesson
from grader.render import as_html
from grader.render.progress_bar import with_progress
from grader.saving import replacing_bytes
from grader.sheets import as_text

_OURS = b"statgrade paper"


def issue(entry: Entry, students: Mapping[str, str], out: Path) -> None:
    """A student who has a paper already gets the same one again."""
    exam, register, lesson = entry.load(), Register.of(entry.topic), Lesson.of(entry)
    assert isinstance(exam, Exam)
    paths = {each: out / (re.sub(r"[^\w@.-]", "_", each).lstrip(".") + ".zip") for each in students}
    if len(set(paths.values())) < len(paths):
        raise InputError("Two IDs differ only in characters that a file's name cannot hold.")
    try:
        out.mkdir(parents=True, exist_ok=True)
        for path in filter(_is_foreign, paths.values()):
            raise InputError(f"{path} exists, and is not a paper of ours. Choose another folder.")
        try:
            for student, name in with_progress(students.items(), len(students), "Papers"):
                paper = register.paper(exam, student)
                files = paper_files(entry.name, paper, student)
                values = {"title": entry.title, "lesson": lesson, "name": name, "id": student}
                files["paper.html"] = as_html.render("paper", paper=paper, **values)
                register.names[student] = name
                _write(paths[student], entry.name, files)
        finally:
            if register.names:
                register.save()
    except OSError as error:
        raise InputError(f"Cannot write {error.filename or out}: {error.strerror}.") from error


def paper_files(exam: str, paper: Paper, student: str) -> dict[str, str]:
    files = {
        name: as_csv(
            [list(columns), *zip(*(each.tolist() for each in columns.values()), strict=True)]
        )
        for name, columns in paper.tables().items()
    }
    blanks = [[name, ""] for name, question in paper.exam.questions.items() if question.kind]
    rows = [["question", "answer"], ["exam", exam], ["id", as_text(student)], *blanks]
    return files | {FILE_NAME: as_csv(rows)}


def as_csv(rows: Iterable[Iterable[Any]]) -> str:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(rows)
    return text.getvalue()


def _is_foreign(path: Path) -> bool:
    return path.exists() and not path.read_bytes().endswith(_OURS)


def _write(path: Path, folder: str, files: Mapping[str, str]) -> None:
    with replacing_bytes(path) as file, zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.comment = _OURS
        for name, text in files.items():
            archive.writestr(f"{folder}/{name}", text)
