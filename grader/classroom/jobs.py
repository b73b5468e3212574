"""What each grading process of a class run does, with its own warm worker."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from grader.classroom.marking import Marked, Marker
from grader.classroom.roster import Handin
from grader.classroom.runner import start_runner
from grader.classroom.store import Store
from grader.course import Course
from grader.processes.pool import cleanup
from grader.processes.sandbox import Sandbox


@dataclass(frozen=True)
class Setup:
    course: Course
    download: Path
    store: Store
    sandbox: Sandbox | None
    runs_code: bool
    """An exam alone does not, so it can be graded where nothing can be confined."""

    def install(self) -> None:
        global _setup
        _setup = self


_setup: Setup


def mark(handin: Handin, exercises: Sequence[str], chosen: Mapping[str, str]) -> Marked:
    return _marker().mark(handin, exercises, chosen)


@cache
def _marker() -> Marker:
    starting = start_runner(_setup.sandbox, _setup.course.memory, runs_code=_setup.runs_code)
    runner = cleanup.enter_context(starting)
    return Marker(_setup.course, _setup.download, _setup.store, runner)
