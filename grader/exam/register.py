"""Who was given a paper, and the course's secret, from which each paper is drawn."""

import json
import math
import os
import re
import secrets
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from grader import sheets
from grader.errors import InputError
from grader.exam.questions import Exam, Paper
from grader.names import is_same_name
from grader.saving import replacing
from grader.seeds import derive
from grader.settings import SECRET

FORMAT_VERSION = 1
MAX_STUDENTS = 20_000
_ID_HEADINGS = ("id", "student id", "identifier", "id number", "username")
_NAME_HEADING = re.compile("student|(|full ?|first ?|last ?|sur)name")


def plain_id(text: str) -> str:
    """A spreadsheet turns 0123 into 123 or 123.0, and Moodle writes "Participant 123"."""
    number = re.fullmatch(r"(?:participant )?0*(\d+)(?:[.,]0*)?", sheets.plain(text).lstrip("'"))
    return number[1] if number else sheets.plain(text)


def read_students(path: Path) -> dict[str, str]:
    """Names by ID, from a table with those columns, such as a Canvas or Moodle gradebook."""
    rows = sheets.read_table(
        path, lambda row, _: not {*map(sheets.plain, row)}.isdisjoint(_ID_HEADINGS), "`id`"
    )
    header = [sheets.plain(cell) for cell in rows.pop(min(rows))]
    id_column = next(header.index(each) for each in _ID_HEADINGS if each in header)
    name_columns = [index for index, each in enumerate(header) if _NAME_HEADING.fullmatch(each)]
    students: dict[str, str] = {}
    for line, row in rows.items():
        student = plain_id(row[id_column])
        name = " ".join(word for index in name_columns for word in row[index].split()) or student
        if not student and sheets.plain(name) not in ("", "points possible"):  # a row of Canvas's
            raise InputError(f"{path}, line {line}: {name} has no ID.")
        if student and students.setdefault(student, name) != name:
            raise InputError(f"{path}, line {line}: two students have the ID {student}.")
    if not 0 < len(students) <= MAX_STUDENTS:
        raise InputError(f"{path} must list from 1 to {MAX_STUDENTS:,} students.")
    return students


@dataclass
class Register:
    """Of one exam. It keeps sums of each paper's data, so that changed data are never graded."""

    path: Path
    names: dict[str, str] = field(default_factory=dict)
    sums: dict[str, dict[str, float]] = field(default_factory=dict)

    @classmethod
    def of(cls, exam_file: Path) -> "Register":
        path = exam_file.with_suffix(".issued.json")
        try:
            record = json.loads(path.read_bytes())
            if record["format"] > FORMAT_VERSION:
                raise InputError(f"{path} was written by a later statgrade. Upgrade to open it.")
            return cls(path, record["names"], record["sums"])
        except FileNotFoundError:
            return cls(path)
        except (ValueError, KeyError, TypeError):
            raise InputError(f"{path} is damaged.") from None

    def save(self) -> None:
        with replacing(self.path, durable=True) as file:
            json.dump({"format": FORMAT_VERSION, "names": self.names, "sums": self.sums}, file)

    def paper(self, exam: Exam, student: str) -> Paper:
        paper = Paper(exam, derive(self._secret(), self.path.name.partition(".")[0], student))
        sums = {
            f"{name} {heading}": float(np.sum(np.abs(column) * np.sqrt(1 + np.arange(len(column)))))
            for name, columns in paper.tables().items()
            for heading, column in columns.items()
            if column.dtype.kind in "biuf"
        }
        issued = self.sums.setdefault(student, sums)
        if issued.keys() != sums.keys() or not all(
            math.isclose(sums[name], issued[name], rel_tol=1e-6) for name in sums
        ):
            raise InputError(
                f"The data of {student} are not those that were handed out: the exam's data or "
                f"{SECRET} have changed. Restore them or, if no one has a paper yet, delete "
                f"{self.path.name}."
            )
        return paper

    def student_called(self, name: str, lms_id: str) -> str | None:
        """Whose hand-in this is, if its ID or its name says so beyond doubt."""
        namesakes = [each for each, known in self.names.items() if is_same_name(known, name)]
        # Moodle's numbers in a download are not the students' IDs, so they come last.
        ids = [*namesakes[: len(namesakes) == 1], plain_id(name), plain_id(lms_id)]
        return next((each for each in ids if each in self.names), None)

    def _secret(self) -> int:
        path = self.path.parents[1] / SECRET
        if not path.exists():
            if any(self.path.parent.glob("*.issued.json")):
                raise InputError(f"{path} is missing, and the papers were drawn from it.")
            with os.fdopen(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "w") as file:
                file.write(f"{secrets.randbits(128)}\n")
        digits = re.sub(rb"\D", b"", path.read_bytes())
        if not 20 < len(digits) < 100:
            raise InputError(f"{path} is damaged.")
        return int(digits)
