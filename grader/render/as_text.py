"""The result for a person at a terminal."""

import re
import shutil
import textwrap
from collections.abc import Iterator, Sequence
from pathlib import Path

from click import style

from grader.render.safe import printable
from grader.results import Failure, Result, TaskResult

_MARKS = {
    "passed": ("✓", "green"),
    "failed": ("✗", "red"),
    "error": ("✗", "red"),
    "timeout": ("✗", "red"),
    "todo": ("·", "yellow"),
    "skipped": ("-", "yellow"),
}
_INDENT = " " * 4
_LABEL_WIDTH = 11
_NOT_WRAPPED = ("your code", "printed", "repeat")


def render(result: Result, *, all_hints: bool = False, alone: bool = True) -> str:
    """`alone` adds a heading and what to do next."""
    file = Path(result.file)
    name = printable(str(file.relative_to(Path.cwd())) if Path.cwd() in file.parents else file.name)
    lines = (
        [f"{style(result.exercise, bold=True)}  {name}, seed {result.seed}", ""] if alone else []
    )
    for note in result.notes:
        heading = (
            f"{note.place.capitalize()} could not run. The rest of the file was graded without it."
        )
        lines += [f"{style('!', fg='yellow')} {heading}", *explained(note.failure), ""]
    shown = [note.failure for note in result.notes]
    width = max(len(task.name) for task in result.tasks)
    for task in result.tasks:
        lines.append(_headline(task, width, is_shown=task.failure in shown))
        if task.failure and task.status != "todo" and not task.blocked_by:
            if task.failure not in shown:
                lines += [*_details(task, task.failure, all_hints), ""]
        elif task.failure and all_hints:
            lines += [line for hint in task.hints for line in _fact("hint", hint)]
    score = f"Score: {result.score:g} of {result.max_score:g}"
    lines += [""] * (lines[-1] != "")
    outlook = _outlook(result, all_hints) if alone else ""
    lines.append(style(score, bold=True, fg="green" if result.passed else None) + outlook)
    if private := sum(task.private_points for task in result.tasks):
        lines.append(f"Private checks decide {private:g} more when you hand in.")
    return "\n".join(lines)


def mark(status: str) -> str:
    symbol, colour = _MARKS.get(status, _MARKS["todo"])
    return style(symbol, fg=colour)


def _headline(task: TaskResult, width: int, *, is_shown: bool) -> str:
    remark = ""
    if task.failure and task.status == "todo":
        remark = task.failure.problem
    elif task.blocked_by:
        remark = f"It calls {task.blocked_by}, which does not pass. Fix that first."
    elif is_shown:
        remark = "See above."
    points = f"{task.score:g}/{task.max_score:g}"
    return f"{mark(task.status)} {task.name:{width}}  {points}  {printable(remark)}".rstrip()


def _details(task: TaskResult, failure: Failure, all_hints: bool) -> Iterator[str]:
    for check in task.checks:
        first, *rest = wrap(check.label, _INDENT + "  ")
        yield from (f"{_INDENT}{mark(check.status)} {first.lstrip()}", *rest)
    yield ""
    needs_a_nudge = failure.status == "failed" and not failure.advice
    hints = task.hints if all_hints else task.hints[:needs_a_nudge]
    extras = [("hint", hint) for hint in hints] + [("repeat", task.repeat)] * bool(task.repeat)
    yield from explained(failure, extras)


def explained(failure: Failure, extras: Sequence[tuple[str, str]] = ()) -> Iterator[str]:
    yield from wrap(failure.problem, _INDENT)
    yield from (style(line, bold=True) for line in wrap(failure.advice, _INDENT))
    for label, text in [*failure.evidence(), *extras]:
        yield from _fact(label, text)


def _fact(label: str, text: str) -> Iterator[str]:
    margin = _INDENT + "  " + " " * _LABEL_WIDTH
    if label in _NOT_WRAPPED:
        first, *rest = (margin + line for line in printable(text).split("\n")[:8])
    else:
        # A short <summary of an argument> stays on one line.
        glued = re.sub(r"<[^<>]{1,50}>", lambda match: match[0].replace(" ", "\xa0"), text)
        first, *rest = [line.replace("\xa0", " ") for line in wrap(glued, margin)] or [""]
    yield f"{_INDENT}  {style(label.ljust(_LABEL_WIDTH), dim=True)}{first[len(margin) :]}"
    yield from rest


def wrap(text: str, margin: str) -> list[str]:
    width = min(max(shutil.get_terminal_size((100, 24)).columns, 50), 100)
    return textwrap.wrap(
        printable(text),
        width,
        initial_indent=margin,
        subsequent_indent=margin,
        break_on_hyphens=False,
    )


def _outlook(result: Result, all_hints: bool) -> str:
    unfinished = [task for task in result.tasks if task.failure]
    if not unfinished:
        return ". All passed." if result.passed else ", but Python cannot run the file as it is."
    task = unfinished[0]
    offer = "" if all_hints else " If you are stuck: `grade hint`."
    return f". Next: {task.blocked_by or task.name}.{offer}"
