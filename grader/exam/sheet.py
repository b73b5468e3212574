"""A student's answer sheet, as work to grade."""

import contextlib
import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath, PureWindowsPath
from typing import Any

from grader import sheets
from grader.checks import Task
from grader.checks.values import Batch
from grader.errors import InputError
from grader.exam.questions import RESERVED, Paper
from grader.results import Failure, Note, NotPassed
from grader.student import Calls, Examinee

FILE_NAME = "answers.csv"
SUFFIXES = (".csv", ".tsv", ".txt", ".xlsx")
MAX_BYTES = 200_000
_HEADER, _ERRORS = ["question", "answer"], ["error", "uncertainty"]

Files = Mapping[PurePosixPath, bytes]


@dataclass(frozen=True)
class Sheet:
    path: PurePosixPath
    cells: Mapping[str, Sequence[str]]
    """What is written after each question's name, and after `exam` and `id`, in each such row."""

    @classmethod
    def read(cls, path: PurePosixPath, contents: bytes, names: Collection[str] = ()) -> "Sheet":
        """Uses the separator under which the most rows start with one of these `names`."""
        known, best = {*RESERVED, *names}, dict[str, list[str]]()
        for rows in sheets.readings(path.name, contents):
            cells: dict[str, list[str]] = {}
            # More cells are a value and its error, or a decimal comma that was not quoted.
            joint = "," if rows.separator == "," else "; "
            for name, *rest in filter(None, _without_other_columns(rows.values())):
                key = re.sub(r"\W+", "_", re.sub(r"[(\[].*", "", sheets.plain(name))).strip("_")
                cells.setdefault(key, []).append(joint.join(rest))
            if len(known & cells.keys()) > len(known & best.keys()):
                best = cells
        return cls(path, best)

    def text(self, name: str) -> str:
        written = list(dict.fromkeys(filter(None, self.cells.get(name, ()))))
        if len(written) > 1:
            raise InputError(f"{self.path.name} has several different rows for {name}.")
        return next(iter(written), "")

    def attachment(self, name: str, files: Files) -> PurePosixPath | None:
        """The file that an answer names or, failing that, the one with the question's name."""
        named = PureWindowsPath(self.text(name) or name)
        for fits in (
            lambda path: path.name.lower() == named.name.lower(),
            lambda path: _stem(path) in (named.stem.lower(), name) and _could_be_numbers(path),
        ):
            found = sorted(filter(fits, files), key=lambda path: path.parent != self.path.parent)
            nearest = [path for path in found if path.parent == found[0].parent]
            if len({files[path] for path in nearest}) > 1:
                raise InputError(f"Several files could be meant: {', '.join(map(str, nearest))}.")
            if found:
                return found[0]
        return None


def _without_other_columns(rows: Iterable[sheets.Row]) -> Iterator[sheets.Row]:
    """Each row's name and answer, without empty cells. A header may add or move columns."""
    columns: list[int] = []
    for row in rows:
        titles = [sheets.plain(cell) for cell in row]
        kept = [row[index] for index in columns if index < len(row)] if columns else row
        if "question" in titles and "answer" in titles and [*filter(None, titles)] != _HEADER:
            columns = [titles.index(each) for each in (*_HEADER, *_ERRORS) if each in titles]
        else:
            yield [cell.strip() for cell in kept if cell.strip()]


def _stem(path: PurePosixPath) -> str:
    return re.sub(r" ?\(\d+\)$", "", path.name.partition(".")[0].lower())


def _could_be_numbers(path: PurePosixPath) -> bool:
    return path.suffix.lower() in (*SUFFIXES, ".npy", ".dat")


def sheets_among(files: Files, names: Collection[str] = ()) -> Iterator[Sheet]:
    for path, contents in files.items():
        if path.suffix.lower() in SUFFIXES and len(contents) <= MAX_BYTES:
            with contextlib.suppress(InputError):
                sheet = Sheet.read(path, contents, names)
                if "exam" in sheet.cells or ("answer" in path.name.lower() and sheet.cells):
                    yield sheet


@dataclass(frozen=True)
class Answers:
    sheet: Sheet
    files: Files
    paper: Paper
    notes: tuple[Note, ...] = ()

    @property
    def file(self) -> str:
        return str(self.sheet.path)

    @contextlib.contextmanager
    def student(self, task: Task) -> Iterator[Examinee]:
        yield _Answer(self, task.name)

    def names_used_by(self, task: str) -> set[str]:
        return set()

    def where_else(self, is_file: bool) -> str:
        """Where a person might find an answer that seems to be missing, or ""."""
        questions, cells = self.paper.exam.questions, self.sheet.cells
        known = {*RESERVED, *questions}
        for name in (name for name in cells if name not in known):
            if re.search(r"\d|\.\w", "".join(cells[name])):
                return f"in the row {name!r}"
        used = {self.sheet.attachment(name, self.files) for name in questions} | {self.sheet.path}
        spare = [p for p in self.files if p not in used and p.name not in self.paper.tables()]
        for path in spare:
            could_hold_it = "answer" in path.name.lower() or (is_file and _could_be_numbers(path))
            if could_hold_it and path.name != FILE_NAME:
                return f"in {path}"
        is_blank = not any(any(cells.get(name, ())) for name in questions)
        return "the sheet, which is blank, was not saved" if is_blank else ""


class _Answer:
    """Calling it gives one question's key, and the reply to judge."""

    rng = None

    def __init__(self, answers: Answers, question: str) -> None:
        self._answers, self._question = answers, question
        self.latest = Calls(question, ())

    def __call__(self, *arguments: Any) -> Any:
        key = self._answers.paper.key(self._question)
        with contextlib.suppress(InputError):  # judging the reply raises it again
            if not (self.text or (key.is_file and self._attachment())):
                doubt = self._answers.where_else(key.is_file)
                problem = f"Not answered, unless {doubt}." if doubt else "Not answered."
                raise NotPassed(Failure(status="todo", problem=problem, needs_a_person=bool(doubt)))
        return key, self

    @property
    def text(self) -> str:
        return self._answers.sheet.text(self._question)

    def file(self) -> tuple[str, bytes]:
        if path := self._attachment():
            return path.name, self._answers.files[path]
        raise InputError(f"The sheet names the file {self.text}, which was not handed in.")

    def _attachment(self) -> PurePosixPath | None:
        return self._answers.sheet.attachment(self._question, self._answers.files)

    def many(self, calls: Iterable[Sequence[Any]]) -> Batch:
        return Batch(self(*call) for call in calls)

    def begin_stage(self, seed: int, scale: int) -> None:
        """A sheet draws no random numbers."""

    def give_up(self, failure: Failure) -> None:
        """A sheet never keeps anyone waiting."""
