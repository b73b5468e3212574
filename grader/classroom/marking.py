"""One student's outcome in each exercise: from the store if nothing changed, else graded."""

import math
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePosixPath

from grader.classroom import similarity
from grader.classroom.matching import Matching, named_for
from grader.classroom.roster import Handin
from grader.classroom.runner import Runner
from grader.classroom.store import Graded, Store
from grader.classroom.unpacking import RefusedError, unpack
from grader.course import Course, Entry
from grader.errors import InputError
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
            name: self._settle(self.course.entries[name], matching, chosen.get(name))
            for name in exercises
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
        key = self.store.key(entry, main, inputs, self.runner.is_confined)
        stored = graded = self.store.load(key)
        outcome = Outcome(file=str(main), is_attempt=matching.attempts(main, entry))
        if graded is None:
            limits.deadline = time.monotonic() + MAX_SECONDS_A_FILE
            try:
                graded = self._run(entry, main, inputs)
            except InputError as error:
                return replace(outcome, problem=str(error))
            except OutOfTimeError:
                return replace(
                    outcome, problem=f"{main} took over {MAX_SECONDS_A_FILE} s to grade."
                )
            except OSError:
                raise
            except Exception as error:
                problem = f"The grader failed on {main}: {type(error).__name__}: {error}"
                return replace(outcome, problem=problem, is_fault=True)
            finally:
                limits.deadline = math.inf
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
        is_attempt = outcome.is_attempt or any(task.score for task in tasks.values())
        prints = graded.fingerprints
        return Outcome(key, str(main), tasks, prints, is_attempt=is_attempt, is_new=not stored)

    def _run(
        self, entry: Entry, main: PurePosixPath, inputs: Mapping[PurePosixPath, bytes]
    ) -> Graded:
        with self.runner.grading(entry, main, inputs, self.store.seed) as (grading, source):
            result = replace(grading.result(), file=str(main))
        return Graded(result, source.cells, similarity.fingerprints(source, entry))
