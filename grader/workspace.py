"""A student's folder of exercises: making it, and finding a file in it."""

import contextlib
import json
import os
from pathlib import Path

from grader.course import Course, Entry, exercise_name
from grader.errors import InputError

MARKER = Path(".statgrade", "workspace.json")
FORMAT_VERSION = 1


def create(course: Course, folder: Path) -> dict[Path, bool]:
    """Write the stubs that are missing. Returns each exercise's file, and whether it is new."""
    files = {}
    try:
        (folder / MARKER).parent.mkdir(parents=True, exist_ok=True)
        _write_new(folder / MARKER, json.dumps({"format": FORMAT_VERSION}).encode() + b"\n")
        for entry in course.entries.values():
            path = next(iter(_files_of(entry, folder)), folder / entry.stub.name)
            files[path] = _write_new(path, entry.stub.read_bytes())
    except OSError as error:
        raise InputError(f"Cannot make a workspace in {folder}: {error.strerror}.") from error
    return files


def find_file(entry: Entry) -> Path:
    """Look in the current folder, then in the workspace around it, then in workspaces within it."""
    here = Path.cwd()
    around = [folder for folder in here.parents if _is_workspace(folder)][:1]
    for folders in ([here], around, filter(_is_workspace, _listing(here))):
        found = [path for folder in folders for path in _files_of(entry, folder)]
        names = [os.path.relpath(path) for path in found]
        if len(names) > 1:
            raise InputError(
                f"Several files could be meant: {', '.join(names)}. "
                f"Name one, as in `grade {entry.name} {names[0]}`."
            )
        if names:
            return Path(names[0])
    raise InputError(
        f"There is no {entry.stub.name} here or in a workspace nearby. Make a workspace with "
        f"`grade init course`, or name the file: `grade {entry.name} FILE`."
    )


def _files_of(entry: Entry, folder: Path) -> list[Path]:
    """The file with the stub's name or, failing that, those such as `Top-Mass.PY`."""
    similar = [
        path
        for path in _listing(folder)
        if path.suffix.lower() == ".py" and exercise_name(path.stem) == entry.name
    ]
    return [path for path in similar if path.name == entry.stub.name] or similar


def _listing(folder: Path) -> list[Path]:
    with contextlib.suppress(PermissionError):
        return sorted(folder.iterdir())
    return []


def _is_workspace(folder: Path) -> bool:
    return os.path.isfile(folder / MARKER)  # noqa: PTH113 (no error for a folder we cannot enter)


def _write_new(path: Path, contents: bytes) -> bool:
    try:
        file = path.open("xb")
    except FileExistsError:
        return False
    try:
        with file:
            file.write(contents)
    except OSError:
        path.unlink()  # or the next `grade init` would keep half a stub
        raise
    return True
