"""Grades one right and one subtly wrong answer, to show what the grader sees."""

import difflib
import textwrap
from collections.abc import Iterator
from dataclasses import replace

from click import style

from grader.answers import answers
from grader.course import Course
from grader.errors import GraderError
from grader.processes.launcher import Launcher
from grader.render import as_text
from grader.seeds import DEFAULT_SEED
from grader.verify.proof import grade_answer


def demonstrate() -> Iterator[str]:
    """The built-in course's settings choose the mistake, and say what is subtle about it."""
    course = Course()
    settings = course.settings.demo
    with Launcher() as launcher:
        entry = course.entry(settings["exercise"])
        exercise = entry.load()
        known = {answer.label: answer for answer in answers(entry)}
        wrong = known[settings["mistake"]]
        right = replace(known["the solution"], task=wrong.task)
        passes, fails = (
            grade_answer(entry, exercise, answer, launcher, DEFAULT_SEED)
            for answer in (right, wrong)
        )
    yield style(f"1. A right {wrong.task}\n", bold=True, underline=True)
    yield as_text.render(passes, alone=False) + "\n"
    yield style(f"2. A {wrong.label}\n", bold=True, underline=True)
    for line in difflib.ndiff(right.text.splitlines(), wrong.text.splitlines()):
        if line[0] in "+-":
            yield style(line, fg="green" if line[0] == "+" else "red")
    yield "\n" + textwrap.fill(settings["remark"], 80) + "\n"
    yield as_text.render(fails, alone=False) + "\n"
    if not passes.passed or fails.passed:
        raise GraderError("The demonstration gave the wrong verdicts.")
    yield "Your turn: `grade init course`, then `grade list`."
