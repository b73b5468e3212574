"""Builds the autograder zip. It holds the checks and what they compare with."""

import stat
import zipfile
from collections.abc import Iterator, Sequence
from pathlib import Path

from grader import packing
from grader.course import Course, Entry
from grader.errors import InputError


def write_bundle(out: Path, course: Course, entries: Sequence[Entry]) -> float:
    """Returns the points that the autograder gives in all."""
    if out.exists() and not _is_bundle(out):
        raise InputError(f"{out} exists, and is not an autograder of ours. Choose another name.")
    try:
        with zipfile.ZipFile(out, "w") as archive:
            for name, contents in _contents(course, entries):
                info = zipfile.ZipInfo(name)
                is_script = contents.startswith(b"#!")
                info.external_attr = (stat.S_IFREG | (0o755 if is_script else 0o644)) << 16
                info.create_system = 3  # Unix, or the permissions would be ignored
                # A checkout on Windows may have other line ends, which bash cannot read.
                archive.writestr(info, contents.replace(b"\r\n", b"\n"), zipfile.ZIP_DEFLATED)
    except OSError as error:
        raise InputError(f"Cannot write {out}: {error.strerror}.") from error
    return sum(entry.load().max_score for entry in entries)


def _contents(course: Course, entries: Sequence[Entry]) -> Iterator[tuple[str, bytes]]:
    for script in Path(__file__).with_name("scripts").iterdir():
        yield script.name, script.read_bytes()
    yield "requirements.txt", "\n".join(packing.requirements()).encode()
    files = dict(packing.engine_files(left_out=["authoring"]))
    files |= packing.package_files(packing.PACKAGE.with_name("reference"))
    files |= packing.course_files(course, entries)
    for entry in entries:
        files[f"grader/topics/{entry.topic.name}"] = entry.topic.read_bytes()
        files |= {
            f"grader/_solutions/{path.name}": path.read_bytes() for path in entry.compared_with
        }
    yield from ((f"lib/{name}", contents) for name, contents in files.items())


def _is_bundle(path: Path) -> bool:
    if not zipfile.is_zipfile(path):
        return False
    with zipfile.ZipFile(path) as archive:
        return "lib/grader/__init__.py" in archive.namelist()
