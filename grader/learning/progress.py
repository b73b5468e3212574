"""What a workspace remembers: each task's latest verdict, and the hints that were shown."""

import contextlib
import hashlib
import json
from dataclasses import asdict, dataclass, field
from pathlib import Path

from grader import workspace
from grader.course import Course, Entry
from grader.results import Result
from grader.saving import replacing

FILE = workspace.HOME / "progress.json"
FORMAT_VERSION = 1
LIVE = "live"
"""In place of a file's hash: the verdict is on a notebook's running kernel."""


@dataclass
class TaskState:
    status: str = "todo"
    graded: str = ""
    """The hash of the file as it was graded."""
    hints: int = 0


@dataclass
class Progress:
    folder: Path
    tasks: dict[str, dict[str, TaskState]] = field(default_factory=dict)
    latest: str = ""
    """The exercise that was graded last."""
    is_kept: bool = False

    @classmethod
    def of(cls, folder: Path) -> "Progress":
        """Outside a workspace, or for a file of a later release, nothing is remembered."""
        progress = cls(folder, is_kept=workspace.is_workspace(folder))
        # Grading makes a damaged file anew.
        with contextlib.suppress(OSError, ValueError, KeyError, TypeError, AttributeError):
            record = json.loads((folder / FILE).read_bytes())
            if record["format"] > FORMAT_VERSION:
                return cls(folder)
            progress.tasks = {
                exercise: {
                    name: TaskState(str(each["status"]), str(each["graded"]), int(each["hints"]))
                    for name, each in tasks.items()
                }
                for exercise, tasks in record["tasks"].items()
            }
            progress.latest = str(record["latest"])
        return progress

    def state(self, exercise: str, task: str) -> TaskState:
        return self.tasks.setdefault(exercise, {}).setdefault(task, TaskState())

    def open_tasks(self, entry: Entry) -> list[str]:
        return [
            name for name in entry.parameters if self.state(entry.name, name).status != "passed"
        ]

    def ungraded_file(self, entry: Entry) -> Path | None:
        """The exercise's file, if it has work in it that no verdict is on."""
        graded = {self.state(entry.name, task).graded for task in entry.parameters} - {""}
        for path in workspace.files_of(entry, self.folder)[:1]:
            if graded - {LIVE, file_hash(path)} or (not graded and workspace.is_begun(entry, path)):
                return path
        return None

    def current(self, course: Course) -> Entry:
        """The exercise last graded if it is unfinished, or else the next unfinished one."""
        entries = list(course.entries.values())
        start = list(course.entries).index(self.latest) if self.latest in course.entries else 0
        return next(filter(self.open_tasks, entries[start:] + entries[:start]), entries[start])

    def record(self, result: Result, graded: str) -> None:
        for task in result.tasks:
            state = self.state(result.exercise, task.name)
            state.status, state.graded = task.status, graded
        self.latest = result.exercise
        self.save()

    def save(self) -> None:
        tasks = {
            exercise: {name: asdict(each) for name, each in tasks.items() if each != TaskState()}
            for exercise, tasks in self.tasks.items()
        }
        if self.is_kept:
            # A folder that is read-only must not stop the grading.
            with contextlib.suppress(OSError), replacing(self.folder / FILE) as file:
                json.dump({"format": FORMAT_VERSION, "latest": self.latest, "tasks": tasks}, file)


def record_file(entry: Entry, path: Path, result: Result, graded: str) -> None:
    """Only a verdict on the workspace's own file for the exercise is progress."""
    if workspace.is_workspace(path.parent) and path in workspace.files_of(entry, path.parent):
        Progress.of(path.parent).record(result, graded)


def file_hash(path: Path) -> str:
    with contextlib.suppress(OSError), path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:16] if path.is_file() else ""
    return ""
