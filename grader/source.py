"""A student's file as top-level statements that can be run, or left out, one by one."""

import __future__

import ast
import dis
import re
import warnings
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from types import CodeType

import webencodings

from grader.errors import InputError

MAX_FILE_BYTES = 1_000_000
MAX_STATEMENTS = 5_000
MAX_SYNTAX_ERRORS = 10

_STARTS_BLOCK = re.compile(r"(?!(else|elif|except|finally)\b)[^\s#)\]}\"']")
_DEFINES = re.compile(r"^(?:def\s+|class\s+|(?=\w+\s*=))(\w+)", re.MULTILINE)


@dataclass(frozen=True, eq=False)
class Statement:
    line: int
    code: CodeType
    is_definition: bool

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
    def __init__(self, path: Path, text: str) -> None:
        self.path = path.absolute()
        self.text = re.sub(r"\r\n?", "\n", text)
        self.lines = self.text.split("\n")
        self.broken: list[BrokenBlock] = []
        with warnings.catch_warnings(action="ignore"):  # such as "\s" in a LaTeX label
            self.statements = self._compile_what_parses()

    @classmethod
    def read(cls, path: Path) -> "Source":
        if path.suffix.lower() == ".ipynb":
            raise InputError(f"{path} is a notebook. Export it as a .py script and grade that.")
        if not path.is_file():
            raise InputError(f"{path} is a folder." if path.is_dir() else f"There is no {path}.")
        try:
            if path.stat().st_size > MAX_FILE_BYTES:
                raise InputError(f"{path} is over the limit of {MAX_FILE_BYTES:,} bytes.")
            text, _ = webencodings.decode(path.read_bytes(), "utf-8")
        except OSError as error:
            raise InputError(f"{path} cannot be read: {error.strerror}.") from error
        if "\0" in text:
            raise InputError(f"{path} is not plain text. Save it as a Python file, in UTF-8.")
        return cls(path, text)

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

    def _compile_what_parses(self) -> list[Statement]:
        """Blank out each block with a syntax error, so that it costs only what it defines."""
        lines = list(self.lines)
        while True:
            try:
                return self._compile("\n".join(lines))
            except (RecursionError, MemoryError):
                raise InputError(f"{self.path.name} is nested too deeply for Python.") from None
            except SyntaxError as error:
                line = min(error.lineno or 1, len(lines))
                # After a missing quote, strings and code swap places: nothing can be trusted.
                hopeless = "triple-quoted" in error.msg or len(self.broken) >= MAX_SYNTAX_ERRORS
                if empty_block := re.search(r"indented block after .* on line (\d+)", error.msg):
                    line = int(empty_block[1])
                block = slice(0, len(lines)) if hopeless else _block_around(lines, line - 1)
                defines = frozenset(_DEFINES.findall("\n".join(lines[block])))
                self.broken.append(BrokenBlock(line, error.offset or 1, error.msg, defines))
                lines[block] = [""] * len(lines[block])

    def _compile(self, text: str) -> list[Statement]:
        filename = str(self.path)
        nodes = ast.parse(text, "<submission>").body
        if len(nodes) > MAX_STATEMENTS:
            raise InputError(f"{self.path.name} has over {MAX_STATEMENTS:,} top-level statements.")
        statements, flags = [], 0
        for node in nodes:
            code = compile(ast.Module([node], []), filename, "exec", flags, dont_inherit=True)
            flags |= code.co_flags & __future__.annotations.compiler_flag
            definitions = ast.Import | ast.ImportFrom | ast.FunctionDef | ast.ClassDef
            statements.append(Statement(node.lineno, code, isinstance(node, definitions)))
        return statements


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
