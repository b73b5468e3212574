"""The answers that prove an exercise: its solution, other right answers and known mistakes."""

import tomllib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from grader.course import Entry
from grader.errors import GraderError
from grader.stubs import functions, read_text


@dataclass(frozen=True)
class Answer:
    kind: Literal["stub", "solution", "alternative", "mistake", "mutant"]
    label: str
    path: Path
    text: str
    task: str | None = None
    """The one task that it is about, or None for all."""
    named: str | None = None
    """The name under which a mistake must be recognised. None means that none may be given."""


def answers(entry: Entry) -> Iterator[Answer]:
    yield Answer("stub", "the stub", entry.stub, read_text(entry.stub))
    yield Answer("solution", "the solution", entry.solution, read_text(entry.solution))
    yield from _alternatives(entry.solution.parent / "alternatives" / entry.solution.name)
    yield from _mistakes(entry.solution)


def _alternatives(path: Path) -> Iterator[Answer]:
    """Each function called TASK__STYLE is a right answer to TASK."""
    text = read_text(path) if path.exists() else ""
    for function in functions(text):
        task, separator, _ = function.partition("__")
        if task and separator:
            yield Answer("alternative", function, path, f"{text}\n{task} = {function}\n", task)


def _mistakes(solution: Path) -> Iterator[Answer]:
    """Each table [TASK."what it does"] lists `edits` to that task's code in the solution."""
    path = solution.parent / "mistakes" / solution.with_suffix(".toml").name
    text = read_text(solution)
    bodies = functions(text)
    for task, mistakes in tomllib.loads(read_text(path) if path.exists() else "").items():
        for description, mistake in mistakes.items():
            label = f"{task} that {description}"
            head, marker, body = bodies.get(task, "").partition("### BEGIN SOLUTION")
            if not isinstance(mistake, dict) or not {"edits"} <= {*mistake} <= {"edits", "named"}:
                raise GraderError(f"{path}: {label} must have `edits`, and may have `named`.")
            for old, new in mistake["edits"]:
                if body.count(old) != 1:
                    raise GraderError(f"{path}: {label}: {old!r} occurs {body.count(old)} times.")
                body = body.replace(old, new)
            edited = text.replace(bodies[task], head + marker + body)
            yield Answer("mistake", label, solution, edited, task, mistake.get("named"))
