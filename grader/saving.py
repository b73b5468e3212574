"""Writes a file so that a kill or a full disk leaves either the old one or the new one."""

import contextlib
import io
import os
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import IO


@contextlib.contextmanager
def replacing_bytes(
    path: Path, *, durable: bool = False, like: Path | None = None
) -> Iterator[IO[bytes]]:
    """The file can be read by its owner alone, unless it takes its permissions from `like`."""
    handle, temporary = tempfile.mkstemp(dir=path.parent, prefix=".", suffix=".part")
    try:
        with os.fdopen(handle, "wb") as file:
            yield file
            if durable:
                file.flush()
                os.fsync(handle)
        if like:
            shutil.copymode(like, temporary)
        Path(temporary).replace(path)
    finally:
        Path(temporary).unlink(missing_ok=True)


@contextlib.contextmanager
def replacing(path: Path, *, durable: bool = False) -> Iterator[IO[str]]:
    with replacing_bytes(path, durable=durable) as file:
        text = io.TextIOWrapper(file, "utf-8", "backslashreplace", newline="")
        try:
            yield text
        finally:
            text.detach()
