"""A student's folder of exercises: making it, and finding a file or a course from it."""

import contextlib
import json
import os
import re
from collections.abc import Callable, Iterator
from pathlib import Path

from grader.course import Course, Entry
from grader.errors import InputError
from grader.names import exercise_name, named_for
from grader.settings import FILE_NAME

HOME = Path(".statgrade")
MARKER = HOME / "workspace.json"
FORMAT_VERSION = 1
# What a notebook has beyond its stub, written without spaces.
_NOT_WORK = re.compile(r"grade\(|hint\(|fromgrader\.|try:|exceptImportError:|pass$|$")


def create(
    course: Course, folder: Path, suffix: str, contents: Callable[[Entry], str]
) -> dict[Path, bool]:
    """Write the files that are missing. Returns each exercise's file, and whether it is new."""
    marker = {"format": FORMAT_VERSION} | ({"course": str(course.folder)} if course.folder else {})
    files = {}
    try:
        (folder / HOME).mkdir(parents=True, exist_ok=True)
        write_new(folder / MARKER, json.dumps(marker).encode() + b"\n")
        for entry in course.entries.values():
            usual = folder / entry.stub.with_suffix(suffix).name
            path = next(iter(_named_for(entry, folder, suffix)), usual)
            files[path] = not path.exists() and write_new(path, contents(entry).encode())
    except OSError as error:
        raise InputError(f"Cannot make a workspace in {folder}: {error.strerror}.") from error
    return files


def find_course(folder: Path | None = None) -> Course:
    """The one named, or around the current folder, or that the workspace was made from."""
    installed = Course()
    if folder or installed.is_edition:
        return Course(folder) if folder else installed
    for around in (Path.cwd(), *Path.cwd().parents):
        if os.path.isfile(around / FILE_NAME):  # noqa: PTH113 (no error for a closed folder)
            return Course(around)
    with contextlib.suppress(OSError, ValueError, KeyError, TypeError):
        (workspace,) = _nearest()
        made_from = Path(json.loads((workspace / MARKER).read_bytes())["course"])
        if (made_from / FILE_NAME).is_file():
            return Course(made_from)
    return installed


def find_folder() -> Path:
    """The workspace that is meant, or else the current folder."""
    found = _nearest()
    if len(found) > 1:
        names = ", ".join(folder.name for folder in found)
        raise InputError(f"Several workspaces could be meant: {names}. Go into one of them.")
    return Path(os.path.relpath(found[0])) if found else Path()


def find_file(entry: Entry) -> Path:
    """Look in the current folder, then in the workspace around it, then in workspaces within it."""
    for folders in ([Path.cwd()], *_places()):
        names = [os.path.relpath(path) for folder in folders for path in files_of(entry, folder)]
        if len(names) > 1:
            raise InputError(
                f"Several files could be meant: {', '.join(names)}. "
                f"Name one, as in `grade {entry.name} {names[0]}`."
            )
        if names:
            return Path(names[0])
    folder = find_folder() if len(_nearest()) == 1 else "course"
    raise InputError(
        f"There is no {entry.stub.name} here or in a workspace nearby. Get it with "
        f"`grade init {folder}`, or name the file: `grade {entry.name} FILE`."
    )


def files_of(entry: Entry, folder: Path) -> list[Path]:
    """The exercise's script or, if that is missing or untouched, its notebook."""
    scripts, notebooks = (_named_for(entry, folder, suffix) for suffix in (".py", ".ipynb"))
    is_idle = notebooks and not any(is_begun(entry, path) for path in scripts)
    return notebooks if is_idle else scripts


def begun_files(entry: Entry, folder: Path, besides: str = "") -> list[Path]:
    """The files with work on the exercise, such as `kde (1).py`, but for the one of this name."""
    return [
        path
        for path in _listing(folder)
        if path.suffix.lower() in (".py", ".ipynb")
        and named_for(path) == entry.name
        and path.name != besides
        and is_begun(entry, path)
    ]


def rivals(entry: Entry, path: Path) -> list[Path]:
    return begun_files(entry, path.parent, besides=path.name)


def is_begun(entry: Entry, path: Path) -> bool:
    """Whether the file has code that the stub has not."""
    from grader.source import read_file

    def lines(text: str) -> set[str]:
        plain = re.sub(r"#.*|[^\n!-~]", "", text)
        return {line for line in plain.split("\n") if not _NOT_WORK.match(line)}

    try:
        return not lines("\n".join(read_file(path))) <= lines(entry.stub_text)
    except InputError:
        return True  # grading it says what is wrong


def is_workspace(folder: Path) -> bool:
    return os.path.isfile(folder / MARKER)  # noqa: PTH113 (no error for a folder we cannot enter)


def write_new(path: Path, contents: bytes) -> bool:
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


def _places() -> Iterator[list[Path]]:
    here = Path.cwd()
    yield [folder for folder in (here, *here.parents) if is_workspace(folder)][:1]
    yield [folder for folder in _listing(here) if is_workspace(folder)]


def _nearest() -> list[Path]:
    return next(filter(None, _places()), [])


def _named_for(entry: Entry, folder: Path, suffix: str) -> list[Path]:
    """The file with the stub's name or, failing that, those such as `Top-Mass.PY`."""
    similar = [
        path
        for path in _listing(folder)
        if path.suffix.lower() == suffix and exercise_name(path.stem) == entry.name
    ]
    return [path for path in similar if path.name == entry.stub.stem + suffix] or similar


def _listing(folder: Path) -> list[Path]:
    with contextlib.suppress(PermissionError):
        return sorted(folder.iterdir())
    return []
