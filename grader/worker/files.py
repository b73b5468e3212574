"""Keeps student code from damaging the student's own files while it is graded.

Grading may stop a long experiment halfway, after it has emptied the file of its last results. So
writes to a file that was already there go to a private copy, and deleting one is refused.
"""

import builtins
import io
import os
import shutil
import sys
import tempfile
from pathlib import Path
from typing import IO, Any

_real_open = open
_copies: dict[str, IO[bytes]] = {}
_created: set[str] = set()


def redirect_writes() -> None:
    """Call before importing numpy, which keeps its own reference to `open`."""
    # Like the real one, it must not turn into a method when a class stores it.
    builtins.open = io.open = staticmethod(_open)


def refuse_damage() -> None:
    """Stop what does not go through `open`."""
    sys.addaudithook(_audit)


def _open(file: Any, mode: str = "r", *args: Any, **kwargs: Any) -> Any:
    path = _resolved(file)
    is_writing = bool(set(mode) & set("wa+"))
    if path not in _copies and is_writing and _is_precious(path):
        _copies[path] = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115 (kept to the end)
        if "w" not in mode:
            with _real_open(path, "rb") as original:
                shutil.copyfileobj(original, _copies[path])
    if path in _copies:
        _copies[path].seek(0)
        if "w" in mode:
            _copies[path].truncate()
        file = os.dup(_copies[path].fileno())
    return _real_open(file, mode, *args, **kwargs)


def _audit(event: str, arguments: tuple[Any, ...]) -> None:
    if event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR):
        path = _resolved(arguments[0])
        if not (arguments[2] & os.O_EXCL and _is_precious(path)):  # that fails by itself
            _about_to_write(path)
    elif event == "os.rename":
        _about_to_write(_resolved(arguments[1]))
    elif event == "os.truncate" or (event == "os.remove" and arguments[1] == -1):
        _about_to_write(_resolved(arguments[0]))
    elif event == "shutil.rmtree":
        for inner in Path(os.fsdecode(arguments[0])).rglob("*"):
            _about_to_write(_resolved(inner))


def _about_to_write(path: str) -> None:
    if _is_precious(path):
        raise PermissionError(f"grading does not let your code delete or replace {path}")
    _created.add(path)


def _is_precious(path: str) -> bool:
    return path not in _created and os.path.isfile(path)  # noqa: PTH113 (never raises)


def _resolved(file: Any) -> str:
    """The real path, or "" for a descriptor."""
    is_path = isinstance(file, str | bytes | os.PathLike)
    return os.path.realpath(os.fsdecode(file)) if is_path else ""
