"""Finds a student's answer sheet and whose paper it answers, and grades it."""

from dataclasses import dataclass
from functools import cache

from grader.classroom.roster import Handin
from grader.classroom.store import Graded
from grader.course import Entry
from grader.errors import InputError
from grader.exam.questions import Exam
from grader.exam.register import Register, plain_id
from grader.exam.sheet import Answers, Files, Sheet, sheets_among
from grader.grading import Grading
from grader.names import exercise_name


@dataclass(frozen=True)
class Script:
    """One student's answers to one exam."""

    entry: Entry
    sheet: Sheet
    files: Files
    student: str

    @classmethod
    def find(
        cls, entry: Entry, handin: Handin, files: Files, choice: str | None
    ) -> "Script | None":
        """Raises InputError where the instructor must decide."""
        exam, register = _opened(entry)
        found = [
            sheet
            for sheet in sheets_among(files, exam.questions)
            if exercise_name(sheet.text("exam")) in ("", entry.name)
            and not sheet.cells.keys().isdisjoint(exam.questions)
            and choice in (None, "", str(sheet.path))
        ]
        filled = [each for each in found if any(any(each.cells.get(q, ())) for q in exam.questions)]
        if len({repr(sheet.cells) for sheet in filled}) > 1:
            names = ", ".join(str(sheet.path) for sheet in filled)
            raise InputError(
                f"Several files could be the answers: {names}. Choose in the overrides."
            )
        if choice and not found:
            raise InputError(f"The overrides name {choice}, which is no answer sheet handed in.")
        if not found:
            return None
        sheet = (filled or found)[0]
        return cls(entry, sheet, files, _whose(sheet, handin, register, is_confirmed=bool(choice)))

    @property
    def paper_id(self) -> str:
        """Changes if the paper is issued anew, from another secret."""
        return f"{self.student} {_opened(self.entry)[1].sums[self.student]}"

    def grade(self) -> Graded:
        exam, register = _opened(self.entry)
        answers = Answers(self.sheet, self.files, register.paper(exam, self.student))
        # The record's seed is 0: the paper's would give its truths away.
        result = Grading(self.entry.name, exam, answers, 0).result()
        rows = (f"{name}: {text}" for name, texts in self.sheet.cells.items() for text in texts)
        return Graded(result, ["\n".join(rows)], {})


@cache
def _opened(entry: Entry) -> tuple[Exam, Register]:
    exam = entry.load()
    assert isinstance(exam, Exam)
    return exam, Register.of(entry.topic)


def _whose(sheet: Sheet, handin: Handin, register: Register, is_confirmed: bool) -> str:
    """By choosing the sheet in the overrides, the instructor confirms the ID that it bears."""
    written = plain_id(sheet.text("id"))
    known = register.student_called(handin.student, handin.lms_id)
    if written not in register.names:
        if known is None:
            raise InputError(f"No paper was issued under this name, or for the ID {written!r}.")
        return known
    owner = register.names[written]
    # Without a name on the list, there is nothing to hold the ID against.
    if known != written and (known or owner != written) and not is_confirmed:
        raise InputError(
            f"{sheet.path} bears the ID of {owner}. If that is right, choose it as the file."
        )
    return written
