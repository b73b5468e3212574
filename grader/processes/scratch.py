"""The folder in which a handed-in file runs, so that the original is never touched."""

import shutil
import subprocess
from collections.abc import Mapping
from pathlib import Path, PurePosixPath

from grader.errors import GraderError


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
