"""Builds the autograder zip. It holds the checks and the reference, but no solution."""

import json
import stat
import zipfile
from collections.abc import Iterator, Sequence
from importlib import metadata
from pathlib import Path

from grader.course import Entry
from grader.errors import InputError

_PACKAGE = Path(__file__).parents[1]
_LEFT_OUT = ("topics", "_exercises", "_solutions")


def write_bundle(out: Path, entries: Sequence[Entry]) -> float:
    """Returns the points that the autograder gives in all."""
    if out.exists() and not _is_bundle(out):
        raise InputError(f"{out} exists, and is not an autograder of ours. Choose another name.")
    try:
        with zipfile.ZipFile(out, "w") as archive:
            for name, contents in _contents(entries):
                info = zipfile.ZipInfo(name)
                is_script = contents.startswith(b"#!")
                info.external_attr = (stat.S_IFREG | (0o755 if is_script else 0o644)) << 16
                info.create_system = 3  # Unix, or the permissions would be ignored
                # A checkout on Windows may have other line ends, which bash cannot read.
                archive.writestr(info, contents.replace(b"\r\n", b"\n"), zipfile.ZIP_DEFLATED)
    except OSError as error:
        raise InputError(f"Cannot write {out}: {error.strerror}.") from error
    return sum(entry.load().max_score for entry in entries)


def _contents(entries: Sequence[Entry]) -> Iterator[tuple[str, bytes]]:
    for script in Path(__file__).with_name("scripts").iterdir():
        yield script.name, script.read_bytes()
    needs = (line for line in metadata.requires("statgrade") or [] if "extra ==" not in line)
    yield "requirements.txt", "\n".join(needs).encode()
    for package in (_PACKAGE, _PACKAGE.with_name("reference")):
        for path in sorted(package.rglob("*.py")):
            if path.relative_to(package).parts[0] not in _LEFT_OUT:
                yield f"lib/{path.relative_to(package.parent).as_posix()}", path.read_bytes()
    for folder in _LEFT_OUT:
        yield f"lib/grader/{folder}/__init__.py", b""
    order = json.dumps([entry.name for entry in entries])
    yield "lib/grader/topics/course.toml", f"order = {order}\n".encode()
    for entry in entries:
        yield f"lib/grader/topics/{entry.topic.name}", entry.topic.read_bytes()
        yield f"lib/grader/_exercises/{entry.stub.name}", entry.stub.read_bytes()


def _is_bundle(path: Path) -> bool:
    if not zipfile.is_zipfile(path):
        return False
    with zipfile.ZipFile(path) as archive:
        return "lib/grader/__init__.py" in archive.namelist()
