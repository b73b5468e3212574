"""Puts a stub back, after keeping a copy of the student's file."""

import itertools
import re
import time
from pathlib import Path

from grader import stubs, workspace
from grader.course import Course, Entry
from grader.errors import InputError
from grader.learning.progress import Progress
from grader.saving import replacing_bytes


def reset(course: Course, entry: Entry, path: Path, task: str | None) -> Path:
    """Reset the whole file, or one function of it. Returns where the backup is."""
    try:
        old = path.read_bytes()
        new = _with_fresh_task(entry, path, old, task) if task else _fresh(course, entry, path)
        backup = _back_up(path, old)
        with replacing_bytes(path.resolve(), like=path) as file:
            file.write(new)
    except OSError as error:
        raise InputError(f"{path} was not reset: {error.strerror}.") from error
    progress = Progress.of(path.parent)
    for name in [task] if task else entry.parameters:
        progress.tasks.get(entry.name, {}).pop(name, None)
    progress.save()
    return backup


def _fresh(course: Course, entry: Entry, path: Path) -> bytes:
    if path.suffix.lower() == ".py":
        return entry.stub_text.encode()
    from grader.learning.notebooks import notebook_text

    return notebook_text(entry, course.settings.install).encode()


def _with_fresh_task(entry: Entry, path: Path, old: bytes, task: str) -> bytes:
    """Works on bytes and patterns, since the file may have any encoding, and a syntax error."""
    if path.suffix.lower() != ".py" or b"\0" in old:
        raise InputError("--task needs a .py file in UTF-8. Reset the whole file instead.")
    line_end = b"\r\n" if b"\r\n" in old else b"\n"
    stub, text = entry.stub_text, old.replace(b"\r\n", b"\n")
    function = stubs.functions(stub)[task].encode() + b"\n"
    # A function reaches to the last indented line before the next statement.
    found = [
        *re.finditer(rb"(?m)^def %b\(.*\n?(?:(?:#.*\n|\n)*[ \t)].*\n?)*" % task.encode(), text)
    ]
    if found:
        start, end = found[-1].span()
    else:  # the exercise has gained this task since the file was made
        main = re.search(rb"(?m)^if __name__\b", text)
        start = end = main.start() if main else len(text)
        imports = re.findall(
            rb"(?m)^(?:import \S+(?: as \w+)?|from \S+ import .*)\n", stub.encode()
        )
        missing = b"".join(line for line in imports if b"\n" + line not in text)
        function = b"\n" * (not main) + missing + b"\n\n" * bool(missing) + function + b"\n\n"
    return (text[:start] + function + text[end:]).replace(b"\n", line_end)


def _back_up(path: Path, contents: bytes) -> Path:
    folder = path.parent / workspace.HOME / "backups"
    folder.mkdir(parents=True, exist_ok=True)
    stem = f"{path.stem}-{time.strftime('%Y-%m-%d-%H%M%S')}"
    names = (f"{stem}{f'-{n}' * (n > 1)}{path.suffix}" for n in itertools.count(1))
    return next(folder / name for name in names if workspace.write_new(folder / name, contents))
