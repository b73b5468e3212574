"""One student's outcome in each exercise: from the store if nothing changed, else graded."""

import math
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePosixPath

from grader.classroom import similarity
from grader.classroom.matching import Matching
from grader.classroom.roster import Handin
from grader.classroom.runner import Runner
from grader.classroom.store import Graded, Store
from grader.classroom.unpacking import Files, RefusedError, unpack
from grader.course import Course, Entry
from grader.errors import InputError
from grader.names import named_for
from grader.processes.meter import OutOfTimeError
from grader.results import Status

MAX_CANDIDATES = 5
# Each call has its own limit. This only ends a file that is built to take for ever.
MAX_SECONDS_A_FILE = 1800


@dataclass(frozen=True)
class TaskMark:
    status: Status
    score: float
    mistake: str | None
    advice: str


@dataclass(frozen=True)
class Outcome:
    """One student's result in one exercise: small enough to hold for a whole class."""

    key: str | None = None
    """Where the full record is stored. None if nothing was graded."""
    file: str = ""
    tasks: dict[str, TaskMark] = field(default_factory=dict)
    fingerprints: dict[str, str] = field(default_factory=dict)
    problem: str = ""
    """Why the instructor must decide. There is then no score."""
    unmarked: dict[str, str] = field(default_factory=dict)
    """The tasks to which the instructor must give a score, and why."""
    paper: str = ""
    """In an exam, the ID of the student whose data were used."""
    is_attempt: bool = False
    is_fault: bool = False
    is_new: bool = False

    @property
    def score(self) -> float:
        return sum(task.score for task in self.tasks.values())


@dataclass(frozen=True)
class Marked:
    handin: Handin
    outcomes: dict[str, Outcome]
    """By exercise, for those that have a file."""
    files: dict[str, str]
    """What became of each file."""
    doubt: str
    """Why an exercise that has no file cannot simply be given zero."""


@dataclass(frozen=True)
class Marker:
    course: Course
    download: Path
    store: Store
    runner: Runner

    def mark(self, handin: Handin, exercises: Sequence[str], chosen: Mapping[str, str]) -> Marked:
        """`chosen` holds the instructor's choice of file, by exercise."""
        try:
            files = unpack(self.download, handin)
        except RefusedError as refusal:
            return Marked(handin, {}, {}, f"The submission was refused. {refusal}")
        matching = Matching(files, self.course)
        settled = {
            entry.name: self._settle_exam(entry, handin, files, chosen.get(entry.name))
            if entry.is_exam
            else self._settle(entry, matching, chosen.get(entry.name))
            for entry in map(self.course.entry, exercises)
        }
        outcomes = {name: outcome for name, outcome in settled.items() if outcome}
        graded = {name: PurePosixPath(each.file) for name, each in outcomes.items() if each.key}
        fates = {
            str(path): matching.fate(path, graded) for path in (*files.contents, *files.not_read)
        }
        fates |= {f"{name} (earlier)": "replaced by a resubmission" for name in handin.replaced}
        doubts = (why for path, why in matching.doubts.items() if path not in graded.values())
        return Marked(handin, outcomes, fates, " ".join(doubts))

    def _settle(self, entry: Entry, matching: Matching, choice: str | None) -> Outcome | None:
        paths = matching.candidates[entry.name]
        if choice:
            paths = [PurePosixPath(choice.replace("\\", "/"))]
            if not matching.is_code(paths[0]):
                problem = f"The overrides name {choice}, which is not among the code handed in."
                return Outcome(problem=problem, is_attempt=True)
        elif unread := [
            why for path, why in matching.doubts.items() if named_for(path) == entry.name
        ]:
            return Outcome(problem=" ".join(unread), is_attempt=True)
        if len(paths) > MAX_CANDIDATES:
            problem = f"{len(paths)} files could be the answer. Choose one in the overrides."
            return Outcome(problem=problem, is_attempt=True)
        outcomes = [self._grade(entry, path, matching) for path in paths]
        if len({(outcome.score, outcome.problem) for outcome in outcomes}) <= 1:
            return next(iter(outcomes), None)
        scores = (f"{each.file} ({each.problem or format(each.score, 'g')})" for each in outcomes)
        problem = (
            f"Several files could be the answer: {', '.join(scores)}. Choose in the overrides."
        )
        return Outcome(problem=problem, is_attempt=True, is_fault=any(o.is_fault for o in outcomes))

    def _grade(self, entry: Entry, main: PurePosixPath, matching: Matching) -> Outcome:
        inputs, limits = matching.inputs_of(main), self.runner.limits

        def run() -> Graded:
            limits.deadline = time.monotonic() + MAX_SECONDS_A_FILE
            started = self.runner.grading(entry, main, inputs, self.store.seed, with_pictures=True)
            try:
                with started as (grading, source):
                    result = replace(grading.result(), file=str(main))
            finally:
                limits.deadline = math.inf
            return Graded(result, source.cells, similarity.fingerprints(source, entry))

        key = self.store.key(entry, main, inputs, str(self.runner.is_confined))
        return self._outcome(key, main, matching.attempts(main, entry), run)

    def _settle_exam(
        self, entry: Entry, handin: Handin, files: Files, choice: str | None
    ) -> Outcome | None:
        from grader.classroom.exams import Script

        try:
            script = Script.find(entry, handin, files.contents, choice)
        except InputError as error:
            return Outcome(problem=str(error), is_attempt=True)
        if script is None:
            return None
        key = self.store.key(entry, script.sheet.path, files.contents, script.paper_id)
        outcome = self._outcome(key, script.sheet.path, True, script.grade)
        return replace(outcome, paper=script.student)

    def _outcome(
        self, key: str, main: PurePosixPath, is_attempt: bool, grade: Callable[[], Graded]
    ) -> Outcome:
        stored = graded = self.store.load(key)
        outcome = Outcome(file=str(main), is_attempt=is_attempt)
        if graded is None:
            try:
                graded = grade()
            except InputError as error:
                return replace(outcome, problem=str(error))
            except OutOfTimeError:
                problem = f"{main} took over {MAX_SECONDS_A_FILE} s to grade."
                return replace(outcome, problem=problem)
            except OSError:
                raise
            except Exception as error:
                problem = f"The grader failed on {main}: {type(error).__name__}: {error}"
                return replace(outcome, problem=problem, is_fault=True)
            self.store.save(key, graded)
        tasks = {
            task.name: TaskMark(
                task.status,
                task.score,
                task.mistake,
                task.failure.advice if task.failure and task.mistake else "",
            )
            for task in graded.result.tasks
        }
        return Outcome(
            key,
            str(main),
            tasks,
            graded.fingerprints,
            unmarked={task.name: task.unmarked for task in graded.result.tasks if task.unmarked},
            is_attempt=is_attempt or any(task.score for task in tasks.values()),
            is_new=not stored,
        )
