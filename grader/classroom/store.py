"""What a class run keeps: its secret seed, and each verdict under a hash of what it depends on."""

import contextlib
import hashlib
import json
import os
import secrets
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, fields
from functools import cache
from pathlib import Path, PurePosixPath
from typing import IO, Any

from grader.course import Entry
from grader.errors import InputError
from grader.results import CheckResult, Failure, Note, Result, Sketch, TaskResult

FORMAT_VERSION = 1
# What `grade class` writes, and so must not find in a folder that is not its own.
OUTPUTS = ("index.html", "grades.csv", "results.json", "canvas.csv", "moodle.csv", "students")

_PACKAGE = Path(__file__).parents[1]
# These only present verdicts, or are hashed for each exercise by itself.
_NO_PART_IN_VERDICTS = ("render", "topics", "_exercises", "_solutions", "cli.py", "demo.py")


@dataclass(frozen=True)
class Graded:
    result: Result
    code: list[str]
    """A notebook's code cells, or a script as one."""
    fingerprints: dict[str, str]


@contextlib.contextmanager
def replacing(path: Path, *, durable: bool = False) -> Iterator[IO[str]]:
    """Write a file so that a kill or a full disk leaves either the old one or the new one."""
    handle, temporary = tempfile.mkstemp(dir=path.parent, prefix=".", suffix=".part")
    try:
        with os.fdopen(
            handle, "w", encoding="utf-8", errors="backslashreplace", newline=""
        ) as file:
            yield file
            if durable:
                file.flush()
                os.fsync(handle)
        Path(temporary).replace(path)
    finally:
        Path(temporary).unlink(missing_ok=True)


@dataclass(frozen=True)
class Store:
    folder: Path
    seed: int

    @classmethod
    def open(cls, out: Path, seed: int | None) -> "Store":
        """The class's store. The seed is drawn once, unless one is given."""
        folder, settings = out / "store", out / "store" / "class.json"
        stored = _read_seed(settings) if settings.exists() else None
        if stored is None and (foreign := [name for name in OUTPUTS if (out / name).exists()]):
            raise InputError(
                f"{out} already holds a {foreign[0]} that is not ours. Choose another."
            )
        out.mkdir(parents=True, exist_ok=True)
        folder.mkdir(mode=0o700, exist_ok=True)
        chosen = next(each for each in (seed, stored, secrets.randbits(128)) if each is not None)
        if chosen != stored:
            with replacing(settings, durable=True) as file:
                # As text, since many JSON readers round a 128-bit number.
                json.dump({"format": FORMAT_VERSION, "seed": str(chosen)}, file)
        for leftover in (*out.glob(".*.part"), *out.glob("*/.*.part")):
            leftover.unlink()
        return cls(folder, chosen)

    def key(
        self,
        entry: Entry,
        main: PurePosixPath,
        inputs: Mapping[PurePosixPath, bytes],
        confined: bool,
    ) -> str:
        named = (part for path in sorted(inputs) for part in (os.fsencode(path), inputs[path]))
        settings = f"{self.seed} {confined} {_checks_digest(entry)} {main!a}".encode()
        return _digest([settings, *named])

    def load(self, key: str) -> Graded | None:
        try:
            record = json.loads((self.folder / f"{key}.json").read_bytes())
        except (FileNotFoundError, ValueError):  # not graded yet, or cut short by a power failure
            return None
        return Graded(_result(record["result"]), record["code"], record["fingerprints"])

    def save(self, key: str, graded: Graded) -> None:
        with replacing(self.folder / f"{key}.json") as file:
            file.write(json.dumps(graded, default=_as_dict))


def _read_seed(settings: Path) -> int:
    try:
        record = json.loads(settings.read_bytes())
        if record["format"] > FORMAT_VERSION:
            raise InputError(f"{settings} was written by a later statgrade. Upgrade to open it.")
        return int(record["seed"])
    except (ValueError, KeyError, TypeError):
        raise InputError(f"{settings} is damaged, and the class's seed with it.") from None


def _digest(parts: Iterable[bytes]) -> str:
    hashes = b"".join(hashlib.sha256(part).digest() for part in parts)
    return hashlib.sha256(hashes).hexdigest()[:32]


@cache
def _checks_digest(entry: Entry) -> str:
    return _digest([_engine_digest().encode(), entry.topic.read_bytes(), entry.stub.read_bytes()])


@cache
def _engine_digest() -> str:
    engine = [
        path
        for path in _PACKAGE.rglob("*.py")
        if path.relative_to(_PACKAGE).parts[0] not in _NO_PART_IN_VERDICTS
    ]
    library = (_PACKAGE.parent / "reference").glob("*.py")
    return _digest(path.read_bytes() for path in sorted([*engine, *library]))


def _as_dict(record: Any) -> dict[str, Any]:
    return {field.name: getattr(record, field.name) for field in fields(record)}


def _result(record: dict[str, Any]) -> Result:
    tasks = tuple(
        TaskResult(
            **task
            | {
                "checks": tuple(CheckResult(**check) for check in task["checks"]),
                "failure": task["failure"] and Failure(**task["failure"]),
                "sketch": task["sketch"] and Sketch(**task["sketch"]),
            }
        )
        for task in record["tasks"]
    )
    notes = tuple(
        Note(**note | {"failure": Failure(**note["failure"])}) for note in record["notes"]
    )
    return Result(record["exercise"], record["file"], record["seed"], tasks, notes)
