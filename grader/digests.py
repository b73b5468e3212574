"""Hashes of all that a verdict depends on, so that a stored one is used only while it holds."""

import hashlib
from collections.abc import Iterable
from functools import cache
from pathlib import Path

from grader.course import Entry

_PACKAGE = Path(__file__).parent
# These only present verdicts, or are hashed for each exercise by itself.
_NO_PART_IN_VERDICTS = ("render", "cli", "topics", "_exercises", "_solutions")


def digest(parts: Iterable[bytes]) -> str:
    hashes = b"".join(hashlib.sha256(part).digest() for part in parts)
    return hashlib.sha256(hashes).hexdigest()[:32]


@cache
def checks_digest(entry: Entry) -> str:
    files = [entry.topic, entry.stub, *entry.compared_with]
    settings = f"{_engine_digest()} {entry.choices}".encode()
    return digest([settings, *(path.read_bytes() for path in files)])


@cache
def _engine_digest() -> str:
    engine = [
        path
        for path in _PACKAGE.rglob("*.py")
        if path.relative_to(_PACKAGE).parts[0] not in _NO_PART_IN_VERDICTS
    ]
    library = (_PACKAGE.parent / "reference").glob("*.py")
    return digest(path.read_bytes() for path in sorted([*engine, *library]))
