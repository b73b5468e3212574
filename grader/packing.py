"""A copy of the engine whose installed course is a chosen one: for Gradescope, or for students."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import asdict
from importlib import metadata
from pathlib import Path
from typing import Any

import tomlkit

from grader.course import Course, Entry

PACKAGE = Path(__file__).parent
_COURSE_FOLDERS = ("topics", "_exercises", "_solutions")

Files = Iterator[tuple[str, bytes]]


def requirements() -> list[str]:
    return [line for line in metadata.requires("statgrade") or [] if "extra ==" not in line]


def package_files(package: Path, left_out: Collection[str] = ()) -> Files:
    for path in sorted(package.rglob("*")):
        parts = path.relative_to(package).parts
        if path.is_file() and parts[0] not in left_out and "__pycache__" not in parts:
            yield "/".join([package.name, *parts]), path.read_bytes()


def engine_files(left_out: Collection[str] = ()) -> Files:
    yield from package_files(PACKAGE, [*_COURSE_FOLDERS, *left_out])
    for folder in _COURSE_FOLDERS:
        yield f"grader/{folder}/__init__.py", b""


def course_files(course: Course, entries: Sequence[Entry], **more: Any) -> Files:
    """The stubs, formulas and settings. The topics are the caller's to add."""
    settings: dict[str, Any] = {"exercises": [entry.name for entry in entries]}
    settings |= {"memory_mb": course.settings.memory_mb, "install": course.settings.install} | more
    for entry in entries:
        settings[entry.name] = {key: value for key, value in asdict(entry.choices).items() if value}
        yield f"grader/_exercises/{entry.stub.name}", entry.stub.read_bytes()
        if entry.formulas.exists():
            yield f"grader/topics/formulas/{entry.formulas.name}", entry.formulas.read_bytes()
    text = tomlkit.dumps({key: value for key, value in settings.items() if value})
    yield "grader/topics/course.toml", text.encode()
