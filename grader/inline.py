"""Grading inside a notebook: `from grader.inline import grade, hint`."""

import atexit
import contextlib
import sys
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from IPython.display import display

from grader import workspace
from grader.course import Course, Entry
from grader.errors import InputError
from grader.learning.helping import next_hints
from grader.learning.kernel import LiveSource
from grader.learning.progress import LIVE, Progress
from grader.render import as_html, as_text
from grader.results import Result
from grader.run import Grader
from grader.seeds import DEFAULT_SEED


def grade(exercise: str, task: str | None = None, *, seed: int = DEFAULT_SEED) -> None:
    """Grade the functions that are defined so far, or one of them, and show the result."""
    with _plain_errors():
        result = _result(_course().entry(_name(exercise)), task and _name(task), seed)
        text, html = as_text.render(result, alone=False), as_html.render("inline", result=result)
        display({"text/plain": text, "text/html": html}, raw=True)


def hint(exercise: str, task: str | None = None) -> None:
    """Show one more hint for this task or, by default, for the first that does not pass."""
    with _plain_errors():
        entry, task = _course().entry(_name(exercise)), task and _name(task)
        if task is None:
            verdicts = _result(entry, None, DEFAULT_SEED).tasks
            task = next((each.name for each in verdicts if each.failure), None)
        if task is None:
            print("Every task passes.")
            return
        hints = _grader().exercise(entry).result().task_called(entry.task_named(task)).hints
        print("\n".join([task, *next_hints(entry, task, hints, _progress())]))


def _name(given: object) -> str:
    """A student may pass the function itself."""
    return str(getattr(given, "__name__", given))


def _result(entry: Entry, task: str | None, seed: int) -> Result:
    path = Path(entry.stub.with_suffix(".ipynb").name)
    source = LiveSource(path, entry.parameters, vars(sys.modules["__main__"]))
    only = [entry.task_named(task)] if task else []
    try:
        result = _grader().grade(entry, source, seed, only, with_pictures=True)
    except KeyboardInterrupt:  # its workers may be halfway through a reply
        _grader().close()
        _grader.cache_clear()
        raise
    _progress().record(result, LIVE)
    return result


@cache
def _course() -> Course:
    return workspace.find_course()


@cache
def _grader() -> Grader:
    grader = Grader(_course(), warm=True)
    atexit.register(grader.close)
    return grader


def _progress() -> Progress:
    """From the workspace's file. On Colab there is none, and the kernel remembers the hints."""
    return Progress.of(Path()) if workspace.is_workspace(Path()) else _IN_MEMORY


_IN_MEMORY = Progress(Path())


@contextlib.contextmanager
def _plain_errors() -> Iterator[None]:
    try:
        yield
    except InputError as error:
        print(f"Error: {error}", file=sys.stderr)
