"""The folder in which a handed-in file runs, so that the original is never touched."""

import os
import shutil
import subprocess
from collections.abc import Mapping
from pathlib import Path, PurePosixPath

from grader.errors import GraderError

MAX_BYTES = 200 * 2**20
MAX_FILES = 5_000


class Scratch:
    def __init__(self, path: Path) -> None:
        self.path = path.resolve()
        self.files: Mapping[PurePosixPath, bytes] = {}

    def restore(self) -> None:
        """Make the folder hold `files` and nothing else. It stays the same folder."""
        for leftover in list(self.path.iterdir()):
            remove(leftover)
        for name, contents in self.files.items():
            (self.path / name).parent.mkdir(parents=True, exist_ok=True)
            (self.path / name).write_bytes(contents)

    def is_overfull(self) -> bool:
        size, files, folders = 0, 0, [str(self.path)]
        while folders and size <= MAX_BYTES and files <= MAX_FILES:
            try:
                for entry in list(os.scandir(folders.pop())):
                    size, files = size + entry.stat(follow_symlinks=False).st_size, files + 1
                    folders += [entry.path] * entry.is_dir(follow_symlinks=False)
            except FileNotFoundError:
                continue
            except OSError:  # a folder that cannot be measured could hide anything
                return True
        return size > MAX_BYTES or files > MAX_FILES


def remove(path: Path) -> None:
    try:
        if path.is_dir() and not path.is_symlink():
            shutil.rmtree(path)
        else:
            path.unlink()
    except (OSError, RecursionError) as error:  # a tree that is locked, or too deep for Python
        if shutil.which("rm"):
            subprocess.run(["chmod", "-R", "u+rwX", path], check=False, capture_output=True)
            subprocess.run(["rm", "-rf", path], check=False, capture_output=True)
        if path.exists():
            raise GraderError(f"The scratch folder {path} cannot be emptied.") from error
