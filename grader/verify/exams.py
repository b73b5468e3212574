"""Proves an exam: on many papers, the right answers pass, and each mistake fails under its name."""

from collections import Counter
from collections.abc import Iterator
from pathlib import PurePosixPath

import numpy as np

from grader.course import Entry
from grader.exam.issuing import as_csv
from grader.exam.questions import Exam, Paper
from grader.exam.sheet import FILE_NAME, Answers, Sheet
from grader.grading import Grading
from grader.results import TaskResult

PAPERS_A_SEED = 10


def verify_exam(entry: Entry, papers: int) -> tuple[str, list[str]]:
    """A summary, and the problems."""
    exam, wrong, shown = entry.load(), Counter[str](), set[str]()
    assert isinstance(exam, Exam)
    for seed in range(papers):
        paper = Paper(exam, seed)
        paper.tables()
        for question, mistake, verdict in _verdicts(entry.name, paper):
            shown.add(mistake or "")
            if mistake is None and verdict.failure:
                wrong[f"The right answer to {question} fails"] += 1
            elif mistake and verdict.mistake != mistake:
                fate = f"is named {verdict.mistake!r}" if verdict.failure else "passes"
                wrong[f"The mistake {mistake!r} in {question} {fate}"] += 1
    problems = [f"{what} on {count} of {papers} papers." for what, count in wrong.items()]
    for name in exam.mistakes.keys() - shown:
        problems.append(f"The explanation {name!r} belongs to no question's key.")
    summary = (
        f"on {papers} papers, the right answers pass; {len(shown - {''})} mistakes fail by name"
    )
    return f"{len(problems)} problem{'s' * (len(problems) > 1)}" if problems else summary, problems


def _verdicts(name: str, paper: Paper) -> Iterator[tuple[str, str | None, TaskResult]]:
    rng = np.random.default_rng(paper.seed)
    for question in (each.name for each in paper.exam.questions.values() if each.kind):
        key = paper.key(question)
        for mistake in (None, *key.mistakes):
            values = np.asarray(key.example(mistake, rng), dtype=float)
            files, text = {}, " ".join(f"{value:.6g}" for value in values.flat[:2])
            if key.is_file:
                text = "result.csv"
                files[PurePosixPath(text)] = as_csv(
                    values.reshape(len(values), -1).tolist()
                ).encode()
            sheet = Sheet(PurePosixPath(FILE_NAME), {question: [text]})
            grading = Grading(name, paper.exam, Answers(sheet, files, paper), 0)
            yield question, mistake, grading.result([question]).tasks[0]
