"""Fills in the instructor's own Canvas gradebook or Moodle grading worksheet."""

import html
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from grader import sheets
from grader.classroom.roster import Handin
from grader.classroom.standings import Standing
from grader.course import Course
from grader.errors import InputError
from grader.names import exercise_name, no_such, words
from grader.sheets import Row, number, plain

_PARTICIPANT = re.compile(r"\D+?(\d+)")
_IDENTITIES = re.compile(r"student|id|sis .*|integration id|full name|id number|e-?mail.*|username")


@dataclass(frozen=True)
class Column:
    index: int
    exercises: list[str] | None
    """What is summed into it. None stands for all that were graded."""


class Gradebook:
    """Read before any grading, so that a wrong file or column is refused at once."""

    def __init__(self, path: Path, requests: Sequence[str], course: Course) -> None:
        expected = "Canvas's `Student` and `ID`, or Moodle's `Identifier`"
        rows = sheets.read_table(path, lambda a, b: _is_canvas(a) or _is_moodle(a, b), expected)
        self._header, *self._rows = rows.values()
        self._titles = [plain(re.sub(r"\(\d+\)\s*$", "", title)) for title in self._header]
        self.is_canvas = _is_canvas(self._header)
        self._columns = [self._requested(request, course) for request in requests]
        self._columns = self._columns or self._usual_columns(course)
        if not self._columns:
            raise InputError(
                f"Say which column of {path} to fill, as in --column 'TITLE' or --column "
                f"'TITLE=kde+mcmc'. It has: {', '.join(self._header)}."
            )

    @property
    def file_name(self) -> str:
        return "canvas.csv" if self.is_canvas else "moodle.csv"

    def match(self, handins: Sequence[Handin]) -> dict[str, Row]:
        """Each student's row: by the download's ID, or else by a name or login that is unique."""
        by_id: dict[str, list[Row]] = {}
        by_name: dict[tuple[str, ...], list[Row]] = {}
        for row in self._rows:
            by_id.setdefault(self._id(row), []).append(row)
            for name in {words(cell) for cell in self._identities(row)} - {()}:
                by_name.setdefault(name, []).append(row)
        found = {
            each.student: by_id.get(each.lms_id, [])
            if each.lms_id
            else by_name.get(words(each.student), [])
            for each in handins
        }
        claims = Counter(id(row) for rows in found.values() for row in rows)
        return {
            name: rows[0] for name, rows in found.items() if len(rows) == 1 == claims[id(rows[0])]
        }

    def is_late(self, row: Row) -> bool:
        """Moodle tells of late work in the worksheet, not in the download."""
        status = row[self._titles.index("status")] if "status" in self._titles else ""
        return not self.is_canvas and bool(re.search(r"\blate\b", status))

    def fill(self, standings: Sequence[Standing], out: Path) -> list[str]:
        """Write the filled-in copy, and return what the instructor should know."""
        rows, remarks = self.match([each.marked.handin for each in standings]), dict[str, None]()
        for standing in standings:
            if (row := rows.get(standing.name)) is None:
                remarks[f"{standing.name} matches no single row of the gradebook."] = None
                continue
            for column in self._columns:
                names = [
                    name for name in column.exercises or standing.grades if name in standing.grades
                ]
                score, most = (
                    standing.total(names),
                    sum(standing.max_scores[name] for name in names),
                )
                if not names or score is None or plain(row[column.index]) == "ex":  # excused
                    continue
                stated, title = self._points_possible(row, column.index), self._header[column.index]
                worth = stated or most
                if not stated:
                    remarks[f"{title} states no maximum, so its scores are out of {most:g}."] = None
                elif worth != most:
                    remarks[f"{title}: scores out of {most:g} were scaled to {worth:g}."] = None
                row[column.index] = f"{round(score * worth / most, 2):g}"
            self._add_feedback(row, standing)
        if absent := sum(bool(self._id(row)) for row in self._rows) - len(rows):
            remarks[f"{absent} of the gradebook's students have no match, and are unchanged."] = (
                None
            )
        with_points = ([_with_a_point(cell) for cell in row] for row in self._rows)
        sheets.write_table(out / self.file_name, [self._header, *with_points])
        return list(remarks)

    def _requested(self, request: str, course: Course) -> Column:
        title, _, summed = request.rpartition("=") if "=" in request else (request, "", "")
        exact = [index for index, each in enumerate(self._header) if plain(each) == plain(title)]
        found = exact or [index for index, each in enumerate(self._titles) if each == plain(title)]
        if len(found) > 1:
            choices = ", ".join(self._header[index] for index in found)
            raise InputError(f"{title!r} could be any of the columns {choices}.")
        if not found:
            raise InputError(no_such("gradebook column called", title, self._header))
        names = [course.entry(name.strip()).name for name in summed.split("+") if name.strip()]
        return Column(found[0], names or None)

    def _usual_columns(self, course: Course) -> list[Column]:
        if self.is_canvas:
            titles = enumerate(map(exercise_name, self._titles))
            return [Column(index, [name]) for index, name in titles if name in course.entries]
        if "grade" in self._titles:
            return [Column(self._titles.index("grade"), None)]
        # In any language, the grade comes just before the maximum, which is the same for all.
        maxima = [
            index
            for index, cells in enumerate(zip(*self._rows, strict=True))
            if len(set(cells)) == 1 and number(cells[0])
        ]
        return [Column(maxima[0] - 1, None)] if len(maxima) == 1 else []

    def _id(self, row: Row) -> str:
        if self.is_canvas:
            return row[self._titles.index("id")].strip().removesuffix(".0")
        match = _PARTICIPANT.fullmatch(row[0].strip())
        return match[1] if match else ""

    def _identities(self, row: Row) -> list[str]:
        cells = [
            cell
            for title, cell in zip(self._titles, row, strict=True)
            if _IDENTITIES.fullmatch(title)
        ]
        full_name = (
            " ".join(row[:2]) if self._titles[0] == "lastname" else row[0 if self.is_canvas else 1]
        )
        return [full_name, *(cell.partition("@")[0] for cell in cells)]

    def _points_possible(self, row: Row, index: int) -> float | None:
        if not self.is_canvas:
            return number(row[index + 1]) if index + 1 < len(row) else None
        limits = (each for each in self._rows[:3] if "points possible" in plain(each[0]))
        return next((number(each[index]) for each in limits), None)

    def _add_feedback(self, row: Row, standing: Standing) -> None:
        if "feedback comments" not in self._titles or row[self._titles.index("feedback comments")]:
            return
        parts = [
            f"{name}: {grade.score:g} of {grade.max_score:g}."
            for name, grade in standing.grades.items()
            if grade.score is not None
        ]
        parts += ["Handed in late."] * standing.marked.handin.late
        parts += [text for each in standing.overrides.values() for text in each.comments.values()]
        # Moodle takes this cell as HTML.
        row[self._titles.index("feedback comments")] = html.escape(" ".join(parts), quote=False)


def _is_canvas(row: Row) -> bool:
    titles = [plain(cell) for cell in row]
    return titles[:2] == ["student", "id"] or titles[:3] == ["lastname", "firstname", "id"]


def _is_moodle(row: Row, below: Row) -> bool:
    is_heading = len(row) > 3 and all(row[:3]) and not _PARTICIPANT.fullmatch(row[0].strip())
    return is_heading and len(below) > 3 and bool(_PARTICIPANT.fullmatch(below[0].strip()))


def _with_a_point(cell: str) -> str:
    """Undo a spreadsheet's decimal comma. Three digits after it could be thousands."""
    return cell.replace(",", ".") if re.fullmatch(r"-?\d+,\d\d?", cell) else cell
