"""Reads one student's files into memory, from folders and zips, within limits."""

import io
import os
import posixpath
import re
import stat
import unicodedata
import zipfile
import zlib
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path, PurePosixPath

from grader.classroom.roster import Handin, is_litter, member_name

MAX_BYTES = 100 * 2**20
MAX_FILES = 2_000
MAX_ZIP_DEPTH = 3
MAX_PATH_BYTES, MAX_NAME_BYTES = 1_000, 255

# Code does not read these, so they are listed but not unpacked, and count towards no size.
NOT_INPUTS = {".pdf", ".png", ".jpg", ".jpeg", ".gif", ".svg", ".html", ".docx", ".pptx", ".mp4"}


class RefusedError(Exception):
    """This student's submission is not unpacked. The message says why."""


class Files:
    def __init__(self) -> None:
        self.contents: dict[PurePosixPath, bytes] = {}
        self.not_read: list[PurePosixPath] = []
        self._bytes = self._count = 0

    def add_path(self, path: Path, name: str, home: Path) -> None:
        """Add a file or a folder. A link must stay inside `home`."""
        self._spend(0)
        if path.is_symlink() and not Path(os.path.realpath(path)).is_relative_to(home):
            raise RefusedError(f"{name or path.name} is a link that points outside the submission.")
        if path.is_file():
            self._add(name, path.stat().st_size, path.read_bytes, depth=0)
        elif path.is_dir() and not path.is_symlink() and not (path / "pyvenv.cfg").exists():
            _checked(name)
            for child in sorted(path.iterdir()):
                if not is_litter(child.name):
                    self.add_path(child, posixpath.join(name, child.name), home)

    def add_member(
        self, archive: zipfile.ZipFile, info: zipfile.ZipInfo, name: str, depth: int
    ) -> None:
        path = _checked(name)
        if info.is_dir() or any(map(is_litter, path.parts)) or _in_environment(path):
            return
        self._spend(0)
        if info.flag_bits & 1:
            raise RefusedError(f"{name} is in a zip with a password.")
        if info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise RefusedError(f"{name} is packed with an unusual method. Use an ordinary zip.")
        read = partial(_read_member, archive, info)
        if not stat.S_ISLNK(info.external_attr >> 16):
            self._add(name, info.file_size, read, depth)
            return
        target = os.fsdecode(read()) if info.file_size < MAX_PATH_BYTES else "/"
        if posixpath.normpath(posixpath.join(path.parent, target)).split("/")[0] in ("", ".."):
            raise RefusedError(f"{name} is a link that points outside the submission.")
        self.not_read.append(path)

    def _add(self, name: str, size: int, read: Callable[[], bytes], depth: int) -> None:
        path = _checked(name)
        if path.suffix.lower() in NOT_INPUTS or not path.name:
            self.not_read.append(path)
            return
        self._spend(size, files=0)
        if path.suffix.lower() != ".zip":
            if self.contents.setdefault(path, contents := read()) != contents:
                raise RefusedError(f"There are two different files called {path}.")
            return
        if depth == MAX_ZIP_DEPTH:
            raise RefusedError(f"{name} lies inside more than {MAX_ZIP_DEPTH} other zips.")
        with zipfile.ZipFile(io.BytesIO(read())) as inner:
            for info in inner.infolist():
                # The folder keeps the zip's name, so that its files clash with no others.
                self.add_member(inner, info, f"{path}/{_checked(member_name(info))}", depth + 1)

    def _spend(self, size: int, files: int = 1) -> None:
        self._bytes, self._count = self._bytes + size, self._count + files
        if self._bytes > MAX_BYTES:
            raise RefusedError(f"It unpacks to over the limit of {MAX_BYTES // 2**20} MB.")
        if self._count > MAX_FILES:
            raise RefusedError(f"It has over the limit of {MAX_FILES:,} files.")


def unpack(download: Path, handin: Handin) -> Files:
    files = Files()
    try:
        for member in handin.members:
            if download.is_dir():
                path = download / member.stored_as
                files.add_path(path, member.name, home=download.resolve() / member.stored_as)
            else:
                archive = _open_zip(download, download.stat().st_mtime_ns)
                files.add_member(archive, archive.getinfo(member.stored_as), member.name, depth=0)
    except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, ValueError) as error:
        raise RefusedError(f"A zip in it is damaged: {error}.") from error
    except OSError as error:
        raise RefusedError(f"{error.filename} cannot be read: {error.strerror}.") from error
    for name in files.contents:
        if clash := next((parent for parent in name.parents if parent in files.contents), None):
            raise RefusedError(f"{clash} is both a file and a folder.")
    return files


@cache
def _open_zip(path: Path, modified: int) -> zipfile.ZipFile:
    """Open once: reading the index again for each student would take quadratic time."""
    return zipfile.ZipFile(path)


def _read_member(archive: zipfile.ZipFile, info: zipfile.ZipInfo) -> bytes:
    with archive.open(info) as member:
        return member.read(info.file_size)  # never more than the size that was counted


def _in_environment(path: PurePosixPath) -> bool:
    return path.parts[-3:-1] in (("venv", "bin"), ("env", "bin"))


def _checked(name: str) -> PurePosixPath:
    path = PurePosixPath(unicodedata.normalize("NFC", name))
    if path.is_absolute() or ".." in path.parts or re.search(r"(^|/)[A-Za-z]:|\\", name):
        raise RefusedError(f"The path {name} escapes the submission's folder.")
    too_long = (len(os.fsencode(part)) > MAX_NAME_BYTES for part in path.parts)
    if len(os.fsencode(name)) > MAX_PATH_BYTES or len(path.parts) > 50 or any(too_long):
        raise RefusedError(f"The path {name[:60]}… is too long.")
    return path
