"""A made-up class, assembled from the course's own right answers and known mistakes."""

import ast
import random
from functools import cache
from pathlib import Path

from grader.answers import Answer, answers
from grader.course import Entry
from grader.source import Source
from grader.stubs import without_markers


def write_sample(folder: Path, entries: list[Entry], students: int) -> None:
    """The same call always gives the same class. A file that is already there is kept."""
    for entry in entries:
        known = list(answers(entry))
        for number in range(1, students + 1):
            path = folder / f"sample-{number:0{len(str(students))}}" / entry.stub.name
            path.parent.mkdir(parents=True, exist_ok=True)
            if not path.exists():
                text = _compose(entry, known, random.Random(f"{entry.name} {number}"), number)
                path.write_text(text, encoding="utf-8")


def _compose(entry: Entry, known: list[Answer], rng: random.Random, number: int) -> str:
    skill = random.Random(number).uniform(0.45, 1.0)
    blocks: dict[str, None] = {}
    for position, task in enumerate(entry.parameters):
        right = [each for each in known if each.task == task and each.kind == "alternative"]
        wrong = [each for each in known if each.task == task and each.kind == "mistake"]
        if rng.random() < skill:
            answer = rng.choice(right)
        elif rng.random() < position / 15:
            answer = known[0]  # the stub
        else:  # a few mistakes are far commoner than the rest
            (answer,) = rng.choices(wrong, [3.0**-rank for rank in range(len(wrong))])
        blocks |= dict.fromkeys(_blocks(entry, answer, task))
    imports = [block for block in blocks if block.startswith(("import ", "from "))]
    rest = [block for block in blocks if block not in imports]
    heading = f'"""Sample {number}: model-written answers and mistakes, mixed at random."""\n\n'
    return heading + "\n".join(imports) + "\n\n\n" + "\n\n\n".join(rest) + "\n"


@cache
def _blocks(entry: Entry, answer: Answer, task: str) -> list[str]:
    """The task's function, and the imports and helpers that it needs."""
    source = Source(answer.path, answer.text)
    function = answer.label if answer.kind == "alternative" else task
    needed = source.names_needed_by([function]) - (entry.parameters.keys() - {function})
    blocks = []
    for statement in source.statements:
        if statement.defines & needed and not isinstance(statement.node, ast.If):
            text = "\n".join(source.lines[statement.line - 1 : statement.node.end_lineno])
            text = without_markers(text)
            blocks.append(text.replace(f"def {function}(", f"def {task}("))
    return blocks
