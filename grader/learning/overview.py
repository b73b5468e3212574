"""`grade` alone: how far the student is, and what to do next."""

from click import style

from grader import workspace
from grader.course import Course, Entry
from grader.learning.progress import Progress
from grader.render.as_text import mark
from grader.render.safe import printable


def describe(course: Course, progress: Progress) -> str:
    entries, current = course.entries.values(), progress.current(course)
    width, most = max(len(each.name) for each in entries), max(len(e.parameters) for e in entries)
    lines = []
    for entry in entries:
        marks = [mark(progress.state(entry.name, task).status) for task in entry.parameters]
        is_current = entry is current and bool(progress.open_tasks(entry))
        name = style(entry.name.ljust(width), bold=is_current)
        row = f"{'>' if is_current else ' '} {name}  {' '.join(marks)}{'  ' * (most - len(marks))}"
        lines.append(f"{row}  {_remark(entry, progress)}".rstrip())
    total = sum(len(entry.parameters) for entry in entries)
    passed = total - sum(len(progress.open_tasks(entry)) for entry in entries)
    lines += ["", style(f"{passed} of {total} tasks pass.", bold=True)]
    return "\n".join([*lines, _next_step(current, progress)])


def _remark(entry: Entry, progress: Progress) -> str:
    if not workspace.files_of(entry, progress.folder):
        return printable(f"no file: `grade init {progress.folder}` brings it back")
    return "changed, and not graded yet" if progress.ungraded_file(entry) else ""


def _next_step(entry: Entry, progress: Progress) -> str:
    if not (tasks := progress.open_tasks(entry)):
        return "That is the whole course. `grade submit` checks and packs your files."
    file = next(iter(workspace.files_of(entry, progress.folder)), entry.stub.name)
    verb = "write" if progress.state(entry.name, tasks[0]).status == "todo" else "fix"
    return (
        f"Next: {verb} {tasks[0]} in {printable(str(file))}, then run `grade {entry.name}`.\n"
        "`grade watch` grades on every save, and `grade hint` helps when you are stuck."
    )
