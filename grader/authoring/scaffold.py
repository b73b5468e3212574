"""Writes the files of a new exercise or exam. No file is overwritten."""

import keyword
import re
from collections.abc import Collection
from pathlib import Path
from string import Template

import tomlkit

from grader.course import Course
from grader.errors import InputError
from grader.names import exercise_name
from grader.saving import replacing_bytes
from grader.settings import FILE_NAME, RESERVED_NAMES
from grader.stubs import make_stub, read_text
from grader.workspace import write_new

_TEMPLATES = Path(__file__).with_name("templates")


def scaffold(course: Course, spelling: str, commands: Collection[str], is_exam: bool) -> list[Path]:
    """In the course's folder or, if there is none, in the current one. Returns the files."""
    name, folder = exercise_name(spelling), course.folder or Path.cwd()
    module = name.replace("-", "_")
    if not re.fullmatch(r"[a-z][a-z0-9-]{0,40}", name) or keyword.iskeyword(module):
        raise InputError("A name starts with a letter, and has only letters, digits and hyphens.")
    if name in (*commands, *RESERVED_NAMES, *course.entries, *course.exams, *Course().entries):
        raise InputError(f"The name {name} is taken.")
    if is_exam:
        texts = {f"exams/{module}.py": read_text(_TEMPLATES / "exam.py")}
    else:
        texts = _exercise_files(name, module)
    if taken := [path for path in texts if (folder / path).exists()]:
        raise InputError(f"{folder / taken[0]} exists already.")
    try:
        write_new(folder / FILE_NAME, (_TEMPLATES / "statgrade.toml.txt").read_bytes())
        for path, text in texts.items():
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            write_new(folder / path, text.encode())
        if not is_exam:
            _list_exercise(folder / FILE_NAME, name)
    except OSError as error:
        raise InputError(f"Cannot write {error.filename}: {error.strerror}.") from error
    return [folder / path for path in (FILE_NAME, *texts)]


def _exercise_files(name: str, module: str) -> dict[str, str]:
    def filled(template: str) -> str:
        return Template(read_text(_TEMPLATES / template)).substitute(name=name, module=module)

    return {
        f"solutions/{module}.py": filled("solution.py.txt"),
        f"topics/{module}.py": filled("topic.py.txt"),
        f"solutions/alternatives/{module}.py": filled("alternatives.py.txt"),
        f"solutions/mistakes/{module}.toml": filled("mistakes.toml.txt"),
        f"exercises/{module}.py": make_stub(filled("solution.py.txt")),
    }


def _list_exercise(path: Path, name: str) -> None:
    """Without a list, a course has all of its own exercises anyway."""
    settings = tomlkit.parse(read_text(path))
    if isinstance(listed := settings.get("exercises"), list):
        listed.append(name)
        with replacing_bytes(path, like=path) as file:
            file.write(tomlkit.dumps(settings).encode())
