"""A stub's docstrings as Markdown, with TeX for the formulas that they spell in plain text."""

import ast
import re
import textwrap
import tomllib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from grader.course import Entry
from grader.errors import GraderError
from grader.stubs import read_text


@dataclass(frozen=True)
class Lesson:
    introduction: str
    tasks: Mapping[str, str]

    @classmethod
    def of(cls, entry: Entry) -> "Lesson":
        formulas = read_formulas(entry)
        texts = {name: as_markdown(text, formulas) for name, text in docstrings(entry).items()}
        return cls(texts.pop(""), texts)


def docstrings(entry: Entry) -> dict[str, str]:
    """Each function's, and under "" the lesson without its title."""
    module = ast.parse(entry.stub_text)
    functions = (node for node in module.body if isinstance(node, ast.FunctionDef))
    lesson = (ast.get_docstring(module) or "").partition("\n")[2].strip("\n")
    return {"": lesson} | {
        node.name.lower() if entry.is_exam else node.name: ast.get_docstring(node) or ""
        for node in functions
    }


def read_formulas(entry: Entry) -> dict[str, str]:
    """TeX by the plain text that it stands for. Spaces and line ends in that text do not count."""
    try:
        table = tomllib.loads(read_text(entry.formulas)) if entry.formulas.exists() else {}
    except tomllib.TOMLDecodeError as error:
        raise GraderError(f"{entry.formulas}: {error}") from None
    return {squeezed(plain): str(tex) for plain, tex in table.items()}


def squeezed(text: str) -> str:
    return " ".join(text.split())


def as_markdown(docstring: str, formulas: Mapping[str, str]) -> str:
    blocks = filter(str.strip, re.split(r"\n\s*\n", docstring))
    return "\n\n".join(part for block in blocks for part in _block(block, formulas))


def _block(block: str, formulas: Mapping[str, str]) -> Iterator[str]:
    lines = block.split("\n")
    if block.lstrip().startswith(">>>"):
        yield f"```python\n{textwrap.dedent(block)}\n```"
    elif not all(line.startswith("    ") for line in lines):
        headed = re.sub(r"\A(\w+)\n(?=- )", r"**\1**\n\n", block)
        yield _with_inline_formulas(headed, formulas)
    elif squeezed(block) in formulas:
        yield f"$$\n{formulas[squeezed(block)]}\n$$"
    elif all(squeezed(line) in formulas for line in lines):
        yield from (f"$$\n{formulas[squeezed(line)]}\n$$" for line in lines)
    else:
        yield f"```\n{textwrap.dedent(block)}\n```"


def _with_inline_formulas(prose: str, formulas: Mapping[str, str]) -> str:
    longest_first = sorted(formulas, key=len, reverse=True)
    known = "|".join(r"\s+".join(map(re.escape, plain.split())) for plain in longest_first)

    def typeset(match: re.Match[str]) -> str:
        if match["formula"]:
            return f"${formulas[squeezed(match[0])]}$"
        return r"\*" if match[0] == "*" else match[0]

    # Code and TeX stay as they are, and a lone * multiplies.
    pattern = rf"`[^`]*`|\$[^$]*\$|\*\*|(?<!\w)(?P<formula>{known or '(?!)'})(?!\w)|\*"
    return re.sub(pattern, typeset, prose)
