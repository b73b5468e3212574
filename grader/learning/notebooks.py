"""An exercise as a notebook, made from its stub."""

import ast
import json
import re
from collections.abc import Iterator
from importlib import metadata
from typing import Any

import nbformat

from grader.course import Entry
from grader.learning.helping import without_docstring
from grader.lessons import Lesson
from grader.settings import is_address
from grader.stubs import OPTIONAL, PLACEHOLDER

_SETUP = """\
try:
    from grader.inline import grade, hint
except ImportError:{remark}
    %pip install -q {package}
    from grader.inline import grade, hint"""
_KERNEL = {"name": "python3", "display_name": "Python 3", "language": "python"}


def notebook_text(entry: Entry, install: str | None) -> str:
    """`install` is the address from which pip gets the course."""
    v4: Any = nbformat.v4
    makers = {"text": v4.new_markdown_cell, "code": v4.new_code_cell}
    cells = [
        makers[kind](text, id=f"cell-{number}")
        for number, (kind, text) in enumerate(_cells(entry, install or _installed_from()))
    ]
    return f"{v4.writes(v4.new_notebook(cells=cells, metadata={'kernelspec': _KERNEL}))}\n"


def _cells(entry: Entry, address: str | None) -> Iterator[tuple[str, str]]:
    lesson, grade = Lesson.of(entry), f'grade("{entry.name}")'
    introduction = re.sub(rf"`grade\s+{entry.name}`", f"`{grade}`", lesson.introduction)
    introduction = re.sub(r"`python\s+\w+\.py`", "The last cell", introduction)
    yield "text", f"# {entry.title}\n\n{introduction}"
    yield "text", f'Run the next two cells first. If you are stuck, run `hint("{entry.name}")`.'
    remark = "" if address else "  # on Colab, first upload the course's .whl file"
    package = f'"{address}"' if address else "statgrade-*.whl"
    yield "code", _SETUP.format(remark=remark, package=package)

    lines, module = entry.stub_text.split("\n"), ast.parse(entry.stub_text)
    done = (module.body[0].end_lineno or 0) if ast.get_docstring(module) else 0

    def up_to(end: int) -> str:
        nonlocal done
        text, done = "\n".join(lines[done:end]), end
        return text.replace(OPTIONAL, "").strip("\n")

    for node in module.body:
        own = "\n".join(lines[node.lineno - 1 : node.end_lineno])
        is_task = isinstance(node, ast.FunctionDef) and PLACEHOLDER in own
        if not is_task and not own.startswith("if __name__"):
            continue
        if given := up_to(node.lineno - 1):
            yield "code", given
        done = node.end_lineno or 0
        if not isinstance(node, ast.FunctionDef):
            yield from [("text", "## All together"), ("code", grade), ("code", own)]
            continue
        is_graded = node.name in entry.parameters
        yield (
            "text",
            f"## `{node.name}`{' (optional)' * (not is_graded)}\n\n{lesson.tasks[node.name]}",
        )
        yield "code", without_docstring(own)
        if is_graded:
            yield "code", f'grade("{entry.name}", "{node.name}")'
    if rest := up_to(len(lines)):
        yield "code", rest


def _installed_from() -> str | None:
    """pip notes where a package came from. A path on this machine is of no use on another."""
    origin = json.loads(metadata.distribution("statgrade").read_text("direct_url.json") or "{}")
    url, vcs = origin.get("url", ""), origin.get("vcs_info")
    address = f"{vcs['vcs']}+{url}@{vcs['commit_id']}" if vcs else url
    return address if url.startswith("https:") and is_address(address) else None
