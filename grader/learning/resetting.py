"""Puts a stub back, after keeping a copy of the student's file."""

import ast
import contextlib
import itertools
import re
import time
import warnings
from pathlib import Path

from grader import stubs, workspace
from grader.course import Course, Entry
from grader.errors import InputError
from grader.learning.progress import Progress
from grader.saving import replacing_bytes
from grader.source import Source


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
        raise InputError(
            "--task needs a .py file that is not UTF-16. Reset the whole file instead."
        )
    text, functions = old.replace(b"\r\n", b"\n"), stubs.functions(entry.stub_text)
    fresh = _missing_preamble(entry.stub_text, text) + functions[task].encode() + b"\n"
    if found := [*re.finditer(rb"(?m)^ {0,3}def +%b\b" % task.encode(), text)]:
        start = found[-1].start()
        end = _end_of_function(text, found[-1].end(), "|".join(functions).encode())
    else:  # the exercise has gained this task since the file was made
        main = re.search(rb"(?m)^if __name__\b", text)
        start = end = main.start() if main else len(text)
        fresh = b"\n" * (not main) + fresh + b"\n\n"
    new = text[:start] + fresh + text[end:]
    return new.replace(b"\n", b"\r\n") if b"\r\n" in old else new


def _end_of_function(text: bytes, inside: int, tasks: bytes) -> int:
    """The first place from which all is sound Python, up to the next function."""
    following = rb"(?m)^(?:def |class |@|if __name__|[ \t]+def +(?:%b)\b)|\Z" % tasks
    limit = next(re.compile(following).finditer(text, inside)).start()
    for line in re.compile(rb"(?m)^\S").finditer(text, inside, limit):
        with contextlib.suppress(SyntaxError), warnings.catch_warnings(action="ignore"):
            compile(text[line.start() : limit].decode("utf-8", "replace"), "", "exec")
            limit = line.start()
            break
    return text.find(b"\n", len(text[:limit].rstrip())) + 1 or len(text)


def _missing_preamble(stub: str, text: bytes) -> bytes:
    """The stub's imports and aliases that the file lacks."""
    lines = []
    for statement in Source(Path(), stub).statements:
        is_preamble = isinstance(statement.node, ast.Import | ast.ImportFrom | ast.Assign)
        patterns = (
            rf"(?m)^(?:(?:import|from) .*\b{name}\b|{name} *=)" for name in statement.defines
        )
        if is_preamble and not all(re.search(each.encode(), text) for each in patterns):
            lines.append(f"{ast.unparse(statement.node)}\n")
    return "".join([*lines, "\n\n" * bool(lines)]).encode()


def _back_up(path: Path, contents: bytes) -> Path:
    folder = path.parent / workspace.HOME / "backups"
    folder.mkdir(parents=True, exist_ok=True)
    stem = f"{path.stem}-{time.strftime('%Y-%m-%d-%H%M%S')}"
    names = (f"{stem}{f'-{n}' * (n > 1)}{path.suffix}" for n in itertools.count(1))
    return next(folder / name for name in names if workspace.write_new(folder / name, contents))
