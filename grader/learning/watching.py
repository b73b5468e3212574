"""Tells which exercise to grade whenever a file is saved."""

import contextlib
from collections.abc import Callable, Iterator
from pathlib import Path

import watchfiles

from grader.course import Entry

Target = tuple[Entry, Path]

# An editor writes in several steps, which lie closer together than this.
QUIET_MILLISECONDS = 5
# A network drive sends no events, so the folder is looked at this often anyway.
LOOK_MILLISECONDS = 500


def saves(
    folder: Path, first: Target, target_of: Callable[[Path], Target | None]
) -> Iterator[Target]:
    """Yields `first`, and then the exercise of each save. Saving a helper repeats the last one.

    It watches the folder, not the file, since many editors save by renaming a new file.
    """
    current, seen = first, _code_files(folder)
    yield current
    events = watchfiles.watch(
        folder,
        watch_filter=None,
        step=QUIET_MILLISECONDS,
        debounce=100,
        rust_timeout=LOOK_MILLISECONDS,
        yield_on_timeout=True,
        recursive=False,
    )
    for _ in events:
        before, seen = seen, _code_files(folder)
        saved = sorted(
            (path for path in seen if seen[path] != before.get(path)), key=seen.__getitem__
        )
        targets = [target for path in saved if (target := target_of(path))]
        if saved:
            for current in targets or [current]:  # noqa: B020
                if current[1].exists():  # else it is halfway through a rename
                    yield current


def _code_files(folder: Path) -> dict[Path, tuple[int, int, int]]:
    files = {}
    for path in folder.glob("[!.#]*"):
        if path.suffix.lower() in (".py", ".ipynb"):
            with contextlib.suppress(OSError):
                status = path.stat()
                files[path] = (status.st_mtime_ns, status.st_size, status.st_ino)
    return files
