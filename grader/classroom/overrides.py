"""The instructor's own scores, comments and choices of file. This file is never rewritten."""

import difflib
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache
from itertools import chain
from pathlib import Path

from grader import sheets
from grader.classroom.roster import Handin
from grader.course import Course, Entry
from grader.errors import InputError
from grader.names import is_same_name, no_such

_load = cache(Entry.load)

COLUMNS = ["student", "exercise", "task", "score", "file", "comment"]


@dataclass
class Override:
    """For one student in one exercise. The task "" stands for the whole exercise."""

    scores: dict[str, float] = field(default_factory=dict)
    comments: dict[str, str] = field(default_factory=dict)
    file: str = ""


Overrides = dict[str, dict[str, Override]]
"""By student and exercise. The exercise "" holds a comment on the whole submission."""


def read_overrides(path: Path, handins: Sequence[Handin], course: Course) -> Overrides:
    if not path.exists():
        sheets.write_table(path, [COLUMNS])
    needed = {"student", "exercise"}
    rows = sheets.read_table(
        path, lambda row, _: needed <= set(map(sheets.plain, row)), "`student` and `exercise`"
    )
    header = [sheets.plain(cell) for cell in rows.pop(min(rows))]
    # A column of the instructor's own is fine, but a misspelt one of ours would go unnoticed.
    absent = [name for name in COLUMNS if name not in header]
    for name in header:
        if name not in COLUMNS and difflib.get_close_matches(name, absent):
            raise InputError(f"{path}: {no_such('column called', name, absent)}")
    names = _names(handins)
    overrides: Overrides = {}
    for line, row in rows.items():
        cells = dict.fromkeys(COLUMNS, "") | dict(zip(header, map(str.strip, row), strict=True))
        try:
            student = _student(cells["student"], names)
            exercise = course.entry(cells["exercise"]).name if cells["exercise"] else ""
            _add(overrides.setdefault(student, {}).setdefault(exercise, Override()), cells, course)
        except InputError as error:
            raise InputError(f"{path}, line {line}: {error}") from None
    return overrides


def student_called(name: str, handins: Sequence[Handin]) -> str:
    return _student(name, _names(handins))


def _names(handins: Sequence[Handin]) -> dict[str, list[str]]:
    """Each way to name a student, with everyone whom it could mean."""
    names: dict[str, list[str]] = {}
    for handin in handins:
        for name in {sheets.plain(handin.student), handin.lms_id} - {""}:
            names.setdefault(name, []).append(handin.student)
    return names


def _student(cell: str, names: dict[str, list[str]]) -> str:
    meant = names.get(sheets.plain(cell)) or names.get(sheets.plain(cell).lstrip("'"), [])
    meant = meant or [name for name in set(chain(*names.values())) if is_same_name(name, cell)]
    if cell in meant or len(meant) == 1:
        return cell if cell in meant else meant[0]
    raise InputError(no_such("student called", cell, meant or names))


def _add(override: Override, cells: dict[str, str], course: Course) -> None:
    if not cells["exercise"] and (cells["task"] or cells["score"] or cells["file"]):
        raise InputError("A task, a score or a file needs an exercise.")
    task = cells["task"] and course.entry(cells["exercise"]).task_named(cells["task"])
    if cells["score"]:
        tasks = _load(course.entry(cells["exercise"])).tasks
        most = sum(each.max_score for each in tasks if task in ("", each.name))
        score = sheets.number(cells["score"])
        if score is None or not 0 <= score <= most:
            raise InputError(f"The score {cells['score']!r} is not a number from 0 to {most:g}.")
        if override.scores.setdefault(task, score) != score:
            raise InputError("An earlier line gives another score for the same thing.")
    if cells["comment"]:
        override.comments[task] = f"{override.comments.get(task, '')}\n{cells['comment']}".strip()
    override.file = cells["file"] or override.file
