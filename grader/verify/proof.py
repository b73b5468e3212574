"""Proves an exercise: right answers pass, the stub earns nothing, and mistakes are caught."""

import ast
import os
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

from grader.answers import Answer, answers
from grader.checks import Exercise
from grader.course import Entry
from grader.errors import InputError
from grader.grading import Grading
from grader.lessons import docstrings, read_formulas, squeezed
from grader.processes.launcher import Launcher
from grader.results import Result, TaskResult
from grader.source import Source
from grader.stubs import make_stub, read_text

MIN_ALTERNATIVES = 2
MIN_MISTAKES = 3


@dataclass(frozen=True)
class Proof:
    answers: list[Answer]
    problems: list[str]

    @property
    def summary(self) -> str:
        if self.problems:
            return f"{len(self.problems)} problem{'s' * (len(self.problems) > 1)}"
        kinds = Counter(answer.kind for answer in self.answers)
        named = sum(answer.named is not None for answer in self.answers)
        return (
            f"the solution and {kinds['alternative']} other answers pass; "
            f"{kinds['mistake']} mistakes fail, {named} by name"
        )


def verify(entry: Entry, launcher: Launcher, seeds: Sequence[int]) -> Proof:
    if not is_fresh(entry):
        return Proof([], ["The stub is stale. Run `grade verify --write-stubs`."])
    exercise, known = entry.load(), list(answers(entry))

    def problems_of(answer: Answer) -> list[str]:
        for seed in seeds:
            result = grade_answer(entry, exercise, answer, launcher, seed)
            if wrong := list(_wrong_verdicts(answer, result)):
                return [f"On seed {seed}, {answer.label} {problem}" for problem in wrong]
        return []

    problems = list(_gaps(entry, exercise, known))
    pool = ThreadPoolExecutor(os.cpu_count())  # the work is done in worker processes
    try:
        problems += (problem for found in pool.map(problems_of, known) for problem in found)
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
    return Proof(known, problems)


def grade_answer(
    entry: Entry, exercise: Exercise, answer: Answer, launcher: Launcher, seed: int
) -> Result:
    source = Source(answer.path, answer.text)
    with entry.started(source, launcher, seed) as program:
        only = [answer.task] if answer.task else []
        # Figures are drawn for the whole files, so that one which breaks is found.
        grading = Grading(
            entry.name, exercise, program, seed, private="too", with_pictures=not only
        )
        return grading.result(only)


def is_fresh(entry: Entry) -> bool:
    return entry.stub.exists() and read_text(entry.stub) == _fresh_stub(entry)


def require_fresh(entry: Entry) -> None:
    if not is_fresh(entry):
        raise InputError(f"The stub of {entry.name} is stale. Run `grade verify --write-stubs`.")


def write_stub(entry: Entry) -> None:
    if not is_fresh(entry):
        entry.stub.parent.mkdir(exist_ok=True)
        entry.stub.write_text(_fresh_stub(entry), encoding="utf-8", newline="\n")


def _fresh_stub(entry: Entry) -> str:
    if not entry.solution.is_file():
        raise InputError(f"There is no {entry.solution}.")
    return make_stub(read_text(entry.solution))


def _gaps(entry: Entry, exercise: Exercise, known: list[Answer]) -> Iterator[str]:
    """What an exercise must have before any grading."""
    counts = Counter((answer.task, answer.kind) for answer in known)
    stub = read_text(entry.stub)
    for task in exercise.tasks:
        if counts[task.name, "alternative"] < MIN_ALTERNATIVES:
            yield f"{task.name} has fewer than {MIN_ALTERNATIVES} other right answers."
        if counts[task.name, "mistake"] < MIN_MISTAKES:
            yield f"{task.name} has fewer than {MIN_MISTAKES} known mistakes."
        if all(check.private for check in task.checks):
            yield f"{task.name} has no public check."
        if not task.hints:
            yield f"{task.name} has no hints."
        for name in task.forbid:
            if name not in stub:
                yield f"{task.name} forbids {name}, but the stub does not say so."
    for answer in known:
        if answer.task and answer.task not in entry.parameters:
            yield f"{answer.label} belongs to no task."
    for name in exercise.mistakes.keys() - {answer.named for answer in known}:
        yield f"The explanation {name!r} has no known mistake that shows it works."
    lesson = squeezed(" ".join(docstrings(entry).values()))
    if re.search(r"[\a\b\f\v]|\$[^$\n]*[\t\r]", "".join(_raw_docstrings(stub))):
        yield 'A docstring has lost a backslash of its TeX. Start it with r""".'
    for plain in read_formulas(entry):
        if plain not in lesson:
            yield f"{entry.formulas.name} typesets {plain!r}, which is not in the lesson."


def _raw_docstrings(stub: str) -> Iterator[str]:
    for node in ast.walk(ast.parse(stub)):
        if isinstance(node, ast.Module | ast.FunctionDef):
            yield ast.get_docstring(node, clean=False) or ""


def _wrong_verdicts(answer: Answer, result: Result) -> Iterator[str]:
    for note in result.notes:
        yield f"does not load:\n{note.failure.message}"
    for task in result.tasks:
        if problem := _wrong_verdict(answer, task):
            yield f"{problem}\n{task.message}".strip()


def _wrong_verdict(answer: Answer, task: TaskResult) -> str | None:
    if answer.kind == "stub":
        is_todo = task.status == "todo" and task.score == 0
        return None if is_todo else f"is not left to do in {task.name}."
    if answer.kind != "mistake":
        if problems := [each.problem for each in task.figures if each.problem and not task.failure]:
            return f"has no figure in {task.name}: {problems[0]}"
        return None if task.status == "passed" else f"fails {task.name}:"
    if task.status == "passed":
        return "passes."
    if task.status != "failed":
        return "does not run, so it shows nothing about the checks:"
    if task.mistake != answer.named:
        return f"is named {task.mistake!r}, not {answer.named!r}:"
    return None
