"""Builds the wheel."""

import base64
import csv
import hashlib
import io
import tempfile
import zipfile
from collections.abc import Sequence
from importlib import metadata
from itertools import repeat
from pathlib import Path

from grader import packing
from grader.course import Course, Entry
from grader.digests import digest
from grader.errors import InputError
from grader.handout.storing import require_same_verdicts, store
from grader.processes.pool import pool, usual_jobs
from grader.render.progress_bar import with_progress
from grader.verify.proof import require_fresh
from grader.verify.trials import warm_launcher

# What only an instructor runs. The sample exam and the scaffold hold answers, too.
_LEFT_OUT = ("handout", "verify", "gradescope", "authoring", "demo.py")


def write_wheel(course: Course, entries: Sequence[Entry], out: Path, seeds: int) -> Path:
    for entry in entries:
        require_fresh(entry)
    try:
        out.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory() as scratch:
            topics = Path(scratch, "topics")
            topics.mkdir()
            with pool(min(usual_jobs(), len(entries))) as spread:
                done = spread(_prepare, entries, repeat(topics), repeat(seeds))
                list(with_progress(done, len(entries), "Exercises"))
            files = dict(packing.engine_files(_LEFT_OUT))
            files |= {f"grader/{name}": data for name, data in packing.package_files(topics)}
        files |= dict(packing.course_files(course, entries, practice_seeds=seeds))
        return _write(out, files)
    except OSError as error:
        raise InputError(f"Cannot write {error.filename or out}: {error.strerror}.") from error


def _prepare(entry: Entry, topics: Path, seeds: int) -> None:
    public = store(entry, topics, seeds, warm_launcher())
    # The last seed shows whether anything was carried over from an earlier one.
    require_same_verdicts(entry, public, seeds - 1, warm_launcher())


def _write(out: Path, files: dict[str, bytes]) -> Path:
    # Another course is another version, or pip would keep the one that a student already has.
    version = f"{metadata.version('statgrade')}+edition.h{digest(files.values())[:8]}"
    about = f"statgrade-{version}.dist-info"
    fields = [
        "Metadata-Version: 2.1",
        "Name: statgrade",
        f"Version: {version}",
        "Summary: A course's exercises and their grader",
        f"Requires-Python: {metadata.metadata('statgrade')['Requires-Python']}",
        *(f"Requires-Dist: {line}" for line in packing.requirements()),
    ]
    files[f"{about}/METADATA"] = "\n".join([*fields, ""]).encode()
    files[f"{about}/entry_points.txt"] = b"[console_scripts]\ngrade = grader.cli:main\n"
    files[f"{about}/WHEEL"] = (
        b"Wheel-Version: 1.0\nGenerator: statgrade\nRoot-Is-Purelib: true\nTag: py3-none-any\n"
    )
    record = io.StringIO()
    rows = [(name, _hash(contents), len(contents)) for name, contents in files.items()]
    csv.writer(record).writerows([*rows, (f"{about}/RECORD", "", "")])
    files[f"{about}/RECORD"] = record.getvalue().encode()
    path = out / f"statgrade-{version}-py3-none-any.whl"
    partial = path.with_suffix(".part")
    with zipfile.ZipFile(partial, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, contents in files.items():
            archive.writestr(name, contents)
    partial.replace(path)
    for earlier in set(out.glob("statgrade-*+edition.*.whl")) - {path}:
        earlier.unlink()
    return path


def _hash(contents: bytes) -> str:
    encoded = base64.urlsafe_b64encode(hashlib.sha256(contents).digest())
    return "sha256=" + encoded.rstrip(b"=").decode()
