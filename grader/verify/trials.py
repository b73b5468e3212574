"""One piece of the long measurement: some stored answers of one exercise, on some seeds."""

import contextlib
import json
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import Any, Literal

from grader import records
from grader.answers import Answer, answers
from grader.checks import Check, Comparison, Exercise, Task
from grader.checks.staging import Stage
from grader.course import Entry
from grader.digests import checks_digest, digest
from grader.errors import GraderError
from grader.grading import Grading
from grader.processes.launcher import WHOLE_STACK, Launcher
from grader.processes.pool import cleanup
from grader.results import TaskResult
from grader.saving import replacing
from grader.source import Source
from grader.student import Examinee, Program, RemoteStudent
from grader.verify.mutants import mutants

Part = Literal["solution", "alternatives", "calibration", "mistakes", "mutants"]

RAISED_BUDGET = 0.05
# A limit should leave a right answer ten times what it needs, so a tenth must do.
HURRY = 10


@dataclass
class Tally:
    """What a trial found. Verdicts are [answer, task, seed, status, mistake named]."""

    verdicts: list[list[Any]] = field(default_factory=list)
    slow: list[str] = field(default_factory=list)
    checks: dict[str, dict[str, Any]] = field(default_factory=dict)
    """For each random check: its first stage's p-values, its kind of rate, and what it detects."""


@dataclass(frozen=True)
class Trial:
    entry: Entry
    part: Part
    task: str
    seeds: range

    def answers(self) -> list[Answer]:
        if self.part == "mutants":
            return list(mutants(self.entry, self.task))
        kind = {"alternatives": "alternative", "mistakes": "mistake"}.get(self.part, "solution")
        known = answers(self.entry)
        return [each for each in known if each.kind == kind and each.task in (None, self.task)]

    def tally(self, folder: Path) -> Tally:
        """From the folder, if this was tried before with the same answers, checks and engine."""
        chosen = self.answers()
        what = f"{checks_digest(self.entry)} {self.part} {self.task} {self.seeds}"
        texts = [what, *(each.label + each.text for each in chosen)]
        path = folder / f"{digest(text.encode() for text in texts)}.json"
        with contextlib.suppress(FileNotFoundError, ValueError):
            return Tally(**json.loads(path.read_bytes()))
        tally = self._run(chosen)
        with replacing(path) as file:
            json.dump(tally, file, default=records.as_dict)
        return tally

    def _run(self, chosen: list[Answer]) -> Tally:
        exercise, tally = self.entry.load(remember=len(chosen) > 1), Tally()
        task = exercise.task_called(self.task)
        hurried = replace(task, seconds=task.seconds / HURRY)
        is_hurried = self.part in ("alternatives", "mutants")
        for answer in chosen:
            with self._kept(answer) as work:
                for seed in self.seeds:
                    grading = self._grading(exercise, work, seed, tally)
                    verdict = self._verdict(grading, hurried if is_hurried else task, answer)
                    if verdict.status == "timeout" and self.part == "alternatives":
                        tally.slow.append(answer.label)
                        verdict = self._verdict(grading, task, answer)
                    outcome = [answer.label, self.task, seed, verdict.status, verdict.mistake]
                    tally.verdicts.append(outcome)
        return tally

    def _verdict(self, grading: Grading, task: Task, answer: Answer) -> TaskResult:
        try:
            return grading.grade_alone(task, to_first_failure=self.part == "mutants")
        except Exception as error:
            where = f"{self.entry.name}: {self.task} on seed {grading.seed}, for {answer.label}"
            raise GraderError(f"{where}: {type(error).__name__}: {error}") from error

    def _grading(self, exercise: Exercise, work: Program, seed: int, tally: Tally) -> Grading:
        def note(check: Check, stage: Stage, p: float, made: list[Comparison]) -> None:
            tests = [each for each in made if each.rate != "certain"]
            if self.part != "solution" or stage.number or not tests:
                return
            empty: Any = {"p": [], "size": check.size, "rate": "exact", "detects": {}}
            record: Any = tally.checks.setdefault(f"{self.task}: {check.name}", empty)
            record["p"].append(min(p, 1.0))
            if any(each.rate == "modelled" for each in tests):
                record["rate"] = "modelled"
            # A bias that the first stage doubts is certain to fail at four times the size.
            level = stage.pass_above / len(tests)
            for measure, size in (each.detects(level) for each in tests if each.detects):
                record["detects"][measure] = max(size, record["detects"].get(measure, 0))

        grading = Grading(self.entry.name, exercise, work, seed, private="too", on_stage=note)
        return replace(grading, budget=RAISED_BUDGET) if self.part == "calibration" else grading

    @contextlib.contextmanager
    def _kept(self, answer: Answer) -> Iterator[Program]:
        source = Source(answer.path, answer.text)
        with self.entry.started(source, warm_launcher(), self.seeds[0]) as program:
            kept = _Kept(program.submission, program.parameters)
            try:
                yield kept
            finally:
                for student in kept.students.values():
                    student.close()


@dataclass(frozen=True)
class _Kept(Program):
    """Keeps one worker for all seeds. These answers have no state, and a fork is slow."""

    students: dict[float, RemoteStudent] = field(default_factory=dict)

    @contextlib.contextmanager
    def student(self, task: Task) -> Iterator[Examinee]:
        fresh = RemoteStudent(self.submission, task, self.parameters[task.name])
        yield self.students.setdefault(task.seconds, fresh)


@cache
def warm_launcher() -> Launcher:
    """One for each process of a pool."""
    return cleanup.enter_context(Launcher(WHOLE_STACK))
