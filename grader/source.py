"""A student's file as top-level statements that can be run, or left out, one by one."""

import __future__

import ast
import bisect
import dis
import re
import threading
import warnings
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, count
from pathlib import Path, PurePath
from types import CodeType

import webencodings

from grader import notebook
from grader.errors import InputError

MAX_CODE_BYTES = 1_000_000
MAX_NOTEBOOK_BYTES = 50_000_000
MAX_CELLS = 1_000
MAX_STATEMENTS = 5_000
MAX_SYNTAX_ERRORS = 10

# Python 3.11 can raise SystemError if two threads build a syntax tree at once.
_PARSING = threading.Lock()
_STARTS_BLOCK = re.compile(r"(?!(else|elif|except|finally)\b)[^\s#)\]}\"']")
_DEFINES = re.compile(r"^(?:def\s+|class\s+|(?=\w+\s*=))(\w+)", re.MULTILINE)


@dataclass(frozen=True, eq=False)
class Statement:
    node: ast.stmt
    code: CodeType

    @property
    def line(self) -> int:
        return self.node.lineno

    @property
    def is_definition(self) -> bool:
        return isinstance(self.node, ast.Import | ast.ImportFrom | ast.FunctionDef | ast.ClassDef)

    @cached_property
    def uses(self) -> set[str]:
        return set(_names(self.code, ("LOAD_GLOBAL", "LOAD_NAME")))

    @cached_property
    def defines(self) -> set[str]:
        return set(_names(self.code, ("STORE_GLOBAL", "STORE_NAME")))


@dataclass(frozen=True)
class BrokenBlock:
    """A top-level block that was left out because of a syntax error."""

    line: int
    column: int
    reason: str
    defines: frozenset[str]


class Source:
    """A script, or the code cells of a notebook one after another."""

    def __init__(self, path: Path, *cells: str) -> None:
        self.path = path.absolute()
        cell_lines = [re.split(r"\r\n?|\n", cell) for cell in cells]
        self.lines = [line for lines in cell_lines for line in lines]
        self.cells = ["\n".join(lines) for lines in cell_lines]
        self.text = "\n".join(self.lines)
        self._cell_starts = [0, *accumulate(map(len, cell_lines))]
        self.statements: list[Statement] = []
        self.broken: list[BrokenBlock] = []
        self._future_flags = 0
        with _PARSING, warnings.catch_warnings(action="ignore"):  # such as "\s" in a LaTeX label
            for start, lines in zip(self._cell_starts, cell_lines, strict=False):
                self.statements += self._compile_what_parses(lines, start)

    @classmethod
    def read(cls, path: Path) -> "Source":
        return cls(path, *read_file(path))

    @classmethod
    def decode(cls, path: Path, contents: bytes) -> "Source":
        return cls(path, *read_cells(path, contents))

    def place(self, line: int) -> str:
        if not _is_notebook(self.path):
            return f"line {line}"
        return "cell {}, line {}".format(*self.cell_of(line))

    def cell_of(self, line: int) -> tuple[int, int]:
        """The cell's number, and the line's within it."""
        cell = bisect.bisect_left(self._cell_starts, line)
        return cell, line - self._cell_starts[cell - 1]

    def imported_packages(self) -> set[str]:
        """What the file imports outside its `__main__` block."""
        graded = (each.node for each in self.statements if "__main__" not in each.code.co_consts)
        modules = []
        for node in (inner for outer in graded for inner in ast.walk(outer)):
            if isinstance(node, ast.Import):
                modules += [alias.name for alias in node.names]
            elif isinstance(node, ast.ImportFrom):
                modules.append(node.module or "")
        return {module.partition(".")[0] for module in modules}

    def names_needed_by(self, names: Iterable[str]) -> set[str]:
        """These names, the global names that their definitions use, and so on."""
        definitions: dict[str, list[Statement]] = {}
        for statement in self.statements:
            for name in statement.defines:
                definitions.setdefault(name, []).append(statement)
        needed, pending = set[str](), list(names)
        while pending:
            name = pending.pop()
            if name not in needed:
                needed.add(name)
                pending += (used for each in definitions.get(name, []) for used in each.uses)
        return needed

    def _compile_what_parses(self, lines: list[str], start: int) -> list[Statement]:
        """Blank out each block with a syntax error, so that it costs only what it defines."""
        for errors in count():
            try:
                return self._compile("\n".join(lines), start)
            except (RecursionError, MemoryError):
                raise InputError(f"{self.path.name} is nested too deeply for Python.") from None
            except SyntaxError as error:
                line = min(max((error.lineno or 1) - start, 1), len(lines))
                # After a missing quote, strings and code swap places: nothing can be trusted.
                hopeless = "triple-quoted" in error.msg or errors >= MAX_SYNTAX_ERRORS
                if empty_block := re.search(r"indented block after .* on line (\d+)", error.msg):
                    line = int(empty_block[1]) - start
                block = slice(0, len(lines)) if hopeless else _block_around(lines, line - 1)
                defines = frozenset(_DEFINES.findall("\n".join(lines[block])))
                self.broken.append(BrokenBlock(start + line, error.offset or 1, error.msg, defines))
                lines[block] = [""] * len(lines[block])
        raise AssertionError("an empty cell always compiles")

    def _compile(self, text: str, start: int) -> list[Statement]:
        nodes = ast.parse("\n" * start + text, "<submission>").body
        if len(self.statements) + len(nodes) > MAX_STATEMENTS:
            raise InputError(f"{self.path.name} has over {MAX_STATEMENTS:,} top-level statements.")
        statements = []
        for node in nodes:
            module = ast.Module([node], [])
            code = compile(module, str(self.path), "exec", self._future_flags, dont_inherit=True)
            self._future_flags |= code.co_flags & __future__.annotations.compiler_flag
            statements.append(Statement(node, code))
        return statements


def read_file(path: Path) -> list[str]:
    if not path.is_file():
        raise InputError(f"{path} is a folder." if path.is_dir() else f"There is no {path}.")
    try:
        with path.open("rb") as file:
            return read_cells(path, file.read(MAX_NOTEBOOK_BYTES + 1))
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}.") from error


def read_cells(path: PurePath, contents: bytes) -> list[str]:
    """The code in a file: one piece for a script, and one for each code cell of a notebook."""
    limit = MAX_NOTEBOOK_BYTES if _is_notebook(path) else MAX_CODE_BYTES
    if len(contents) > limit:
        raise InputError(f"{path.name} is over the limit of {limit:,} bytes.")
    text, _ = webencodings.decode(contents, "utf-8")
    try:
        cells = notebook.code_cells(text) if _is_notebook(path) else [text]
    except ValueError as error:
        raise InputError(f"{path.name} is not a notebook that can be read: {error}.") from None
    if len(cells) > MAX_CELLS or sum(map(len, cells)) > MAX_CODE_BYTES:
        limits = f"{MAX_CELLS:,} code cells or {MAX_CODE_BYTES:,} characters of code"
        raise InputError(f"{path.name} is over the limit of {limits}.")
    if any("\0" in cell for cell in cells):
        raise InputError(f"{path.name} is not plain text. Save it as a Python file, in UTF-8.")
    # JSON can spell half a character, which Python cannot compile.
    cells = [cell.encode(errors="replace").decode() for cell in cells]
    return list(map(notebook.as_python, cells)) if _is_notebook(path) else cells


def _is_notebook(path: PurePath) -> bool:
    return path.suffix.lower() == ".ipynb"


def _block_around(lines: list[str], index: int) -> slice:
    """From the unindented line at or above `index` to the next one, not counting docstrings."""
    starts, in_string = [0], False
    for number, line in enumerate(lines):
        if not in_string and _STARTS_BLOCK.match(line):
            starts.append(number)
        in_string ^= (line.count('"""') + line.count("'''")) % 2 == 1
    start = max(number for number in starts if number <= index)
    return slice(start, min((number for number in starts if number > index), default=len(lines)))


def _names(code: CodeType, operations: tuple[str, ...]) -> Iterator[str]:
    for instruction in dis.get_instructions(code):
        if instruction.opname in operations:
            yield instruction.argval
        elif isinstance(instruction.argval, CodeType):
            yield from _names(instruction.argval, operations)
