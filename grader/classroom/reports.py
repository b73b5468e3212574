"""Writes a class's pages, its grades.csv and its results.json."""

import json
import statistics
from collections.abc import Iterable, Sequence
from pathlib import Path

from grader import sheets
from grader.classroom import overview, similarity
from grader.classroom.standings import Standing
from grader.classroom.store import Graded, Store
from grader.course import Course
from grader.lessons import Lesson
from grader.render import as_html, as_json
from grader.render.pages import Page, Section
from grader.results import SCHEMA
from grader.saving import replacing

Lessons = dict[str, tuple[str, Lesson]]
"""By exercise, its title and its lesson."""


def write_student_page(lessons: Lessons, store: Store, out: Path, standing: Standing) -> str:
    """Write the page, and return the student's part of results.json."""
    keys = {name: grade.outcome.key for name, grade in standing.grades.items()}
    records = {name: record for name, key in keys.items() if key and (record := store.load(key))}
    with replacing(out / "students" / standing.marked.handin.page) as file:
        file.write(as_html.render("student", page=_page(standing, records, lessons)))
    exercises = {
        name: {
            "score": grade.score,
            "max_score": grade.max_score,
            "problem": grade.outcome.problem or None,
            "unmarked": list(grade.unmarked),
            "overrides": grade.override.scores,
            "comments": grade.override.comments,
            "result": as_json.record(records[name].result) if name in records else None,
        }
        for name, grade in standing.grades.items()
    }
    handin = standing.marked.handin
    return json.dumps(
        {
            "student": standing.name,
            "id": handin.lms_id or None,
            "late": handin.late,
            "page": f"students/{handin.page}",
            "total": standing.total(),
            "comment": standing.comment,
            "files": standing.marked.files,
            "exercises": exercises,
        }
    )


def _page(standing: Standing, records: dict[str, Graded], lessons: Lessons) -> Page:
    sections = [
        Section(
            title=lessons[name][0],
            lesson=lessons[name][1],
            score=grade.score,
            max_score=grade.max_score,
            result=records[name].result if name in records else None,
            file=grade.outcome.file,
            code=records[name].code if name in records else (),
            problem=grade.outcome.problem,
            is_missing=grade.is_missing,
            set_by_hand=grade.override.scores,
            comments=grade.override.comments,
        )
        for name, grade in standing.grades.items()
    ]
    return Page(
        name=standing.name,
        sections=sections,
        total=standing.total(),
        max_total=sum(standing.max_scores.values()),
        is_late=standing.marked.handin.late,
        comment=standing.comment,
        files=standing.marked.files,
    )


def write_json(path: Path, students: Iterable[str], unassigned: list[str]) -> None:
    """One student at a time, so that a large class never has to fit in memory."""
    with replacing(path) as file:
        file.write(f'{{"schema": {SCHEMA}, "unassigned": {json.dumps(unassigned)}, "students": [')
        for index, student in enumerate(students):
            file.write(f"{',' * bool(index)}\n{student}")
        file.write("\n]}\n")


def write_grades(path: Path, standings: Sequence[Standing]) -> None:
    def cell(score: float | None) -> str:
        return "" if score is None else f"{round(score, 4):g}"

    any_late = any(each.marked.handin.late for each in standings)
    rows = [["student", *standings[0].max_scores, "total", *["late"] * any_late]]
    for each in standings:
        scores = [*(grade.score for grade in each.grades.values()), each.total()]
        late = ["late" if each.marked.handin.late else ""] * any_late
        rows.append([each.name, *map(cell, scores), *late])
    # No byte-order mark, which would stick to the first heading in most programs.
    sheets.write_table(path, rows, mark_encoding=False)


def write_class_page(
    path: Path,
    course: Course,
    standings: Sequence[Standing],
    unassigned: list[str],
    remarks: list[str],
) -> None:
    max_scores = standings[0].max_scores
    totals = [total for each in standings if (total := each.total()) is not None]
    flags = [
        flag
        for name in max_scores
        if not course.entries[name].is_exam
        for flag in similarity.flags(
            course.entries[name],
            {each.name: each.grades[name].outcome.fingerprints for each in standings},
        )
    ]
    page = as_html.render(
        "class",
        standings=standings,
        pages={each.name: each.marked.handin.page for each in standings},
        max_scores=max_scores,
        most=sum(max_scores.values()),
        median=statistics.median(totals) if totals else None,
        histogram=overview.distribution(standings, sum(max_scores.values())),
        mistakes=overview.common_mistakes(standings),
        tasks={name: overview.task_counts(standings, name) for name in max_scores},
        undecided=[
            (each.name, *pair) for each in standings for pair in overview.undecided(each).items()
        ],
        unmarked=overview.unmarked(standings),
        has_code=any(not course.entries[name].is_exam for name in max_scores),
        flags=sorted(flags, key=lambda flag: -len(flag.tasks)),
        unassigned=unassigned,
        remarks=remarks,
    )
    with replacing(path) as file:
        file.write(page)
