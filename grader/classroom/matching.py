"""Which of a student's files answers which exercise, by its name or by what it defines."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import PurePosixPath

from grader.classroom.unpacking import Files
from grader.course import Course, Entry
from grader.errors import InputError
from grader.names import named_for
from grader.source import read_cells

CODE_SUFFIXES = (".py", ".ipynb", ".py.txt")
# These may hold an answer that we cannot see.
CLOSED_SUFFIXES = (".rar", ".7z", ".tar", ".gz", ".tgz", ".bz2", ".xz")

# Patterns, not a parser, so that a file with a syntax error is recognised too.
_FUNCTION = re.compile(r"^def +(\w+).*?(?=^(?:def|class|if) |\Z)", re.MULTILINE | re.DOTALL)
_UNWRITTEN = re.compile(
    r'(?:# YOUR CODE HERE|"""|:)\s*^ +raise NotImplementedError\b', re.MULTILINE
)
_IMPORT = re.compile(r"^[ \t]*(?:from|import) .*", re.MULTILINE)


@dataclass(frozen=True)
class Code:
    named_for: str
    written: set[str]
    """The functions that it defines, less those that are still stubs."""
    imported: set[str]


class Matching:
    def __init__(self, files: Files, course: Course) -> None:
        self._files = files
        self._entries = {name: each for name, each in course.entries.items() if not each.is_exam}
        self._code: dict[PurePosixPath, Code] = {}
        self.doubts: dict[PurePosixPath, str] = {}
        """Files that might be an answer, but could not be matched, and why."""
        for path, contents in files.contents.items():
            if path.name.lower().endswith(CODE_SUFFIXES):
                self._read(path, contents)
            elif path.suffix.lower() in CLOSED_SUFFIXES:
                self.doubts[path] = f"{path} is an archive, but not a zip."
        self._imported = {name for code in self._code.values() for name in code.imported}
        self.candidates = {name: self._choose(entry) for name, entry in self._entries.items()}
        for path, code in self._code.items():
            is_known = self._is_helper(path) or code.named_for in self._entries
            if not is_known and not any(self._answers(path, e) for e in self._entries.values()):
                self.doubts[path] = f"{path} defines none of the tasks."
        if not self._code and not self.doubts:
            self.doubts[PurePosixPath()] = "It holds no Python file or notebook."

    def inputs_of(self, main: PurePosixPath) -> dict[PurePosixPath, bytes]:
        """The file, the modules that it imports, and the data: all that can affect its verdict."""
        needed, pending = {main}, [main]
        while pending:
            names = self._code[pending.pop()].imported
            modules = {path for path in self._code if _is_module_in(path, names)} - needed
            needed |= modules
            pending += modules
        return {
            path: contents
            for path, contents in self._files.contents.items()
            if path in needed or not path.name.lower().endswith(CODE_SUFFIXES)
        }

    def is_code(self, path: PurePosixPath) -> bool:
        return path in self._code

    def fate(self, path: PurePosixPath, graded: Mapping[str, PurePosixPath]) -> str:
        """What became of a file, given the one that was graded for each exercise."""
        if exercises := [name for name, main in graded.items() if main == path]:
            return f"graded as {', '.join(exercises)}"
        if path in self.doubts or not self.is_code(path):
            return self.doubts.get(path, "not code")
        return "helper module" if self._is_helper(path) else "not graded"

    def attempts(self, path: PurePosixPath, entry: Entry) -> bool:
        """Whether the file, or a module that it imports, writes a task of this exercise."""
        code = (each for each in self.inputs_of(path) if each in self._code)
        return any(self._answers(each, entry) for each in code)

    def _read(self, path: PurePosixPath, contents: bytes) -> None:
        try:
            text = re.sub(r"\r\n?", "\n", "\n".join(read_cells(path, contents)))
        except InputError as error:
            self.doubts[path] = str(error)
            return
        written = {match[1] for match in _FUNCTION.finditer(text) if _is_written(match[0])}
        imported = set(re.findall(r"\w+", " ".join(_IMPORT.findall(text))))
        self._code[path] = Code(named_for(path), written, imported - {path.stem})

    def _answers(self, path: PurePosixPath, entry: Entry) -> bool:
        return not self._code[path].written.isdisjoint(entry.parameters)

    def _is_helper(self, path: PurePosixPath) -> bool:
        return _is_module_in(path, self._imported)

    def _choose(self, entry: Entry) -> list[PurePosixPath]:
        named = [path for path, code in self._code.items() if code.named_for == entry.name]
        renamed = [
            path
            for path in self._code
            if path not in named and self._answers(path, entry) and not self._is_spoken_for(path)
        ]
        attempted = [path for path in named if self.attempts(path, entry)]
        # An untouched stub loses to a file of any name that has work in it.
        paths = [*attempted, *(path for path in renamed if self._adds_to(path, attempted))] or named
        distinct = {self._files.contents[path]: path for path in reversed(paths)}
        return [path for path in paths if path in distinct.values()]

    def _adds_to(self, path: PurePosixPath, named: list[PurePosixPath]) -> bool:
        """Whether a renamed file could be the real answer, and not a scrap beside it."""
        return not any(self._code[path].written < self._code[other].written for other in named)

    def _is_spoken_for(self, path: PurePosixPath) -> bool:
        """A module that another file imports, or the answer to the exercise of its own name."""
        own = self._entries.get(self._code[path].named_for)
        return self._answers(path, own) if own else self._is_helper(path)


def _is_written(function: str) -> bool:
    return not _UNWRITTEN.search(function) or bool(
        re.search(r"^ +return\b", function, re.MULTILINE)
    )


def _is_module_in(path: PurePosixPath, names: set[str]) -> bool:
    return path.suffix == ".py" and (path.stem in names or path.parent.name in names)
