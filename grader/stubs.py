"""Makes a stub from a solution, by cutting between nbgrader's markers."""

import ast
import re
import sys
from collections.abc import Collection
from pathlib import Path

import webencodings

from grader.errors import GraderError

PLACEHOLDER = "# YOUR CODE HERE"
OPTIONAL = "# Optional: this course does not grade this function."

_SOLUTION = re.compile(
    r"^( *)### BEGIN SOLUTION *\n.*?^ *### END SOLUTION *(?:\n|\Z)", re.DOTALL | re.MULTILINE
)


def read_text(path: Path) -> str:
    """An author's file, whatever byte-order mark and line ends their editor gave it."""
    text: str = webencodings.decode(path.read_bytes(), "utf-8")[0]
    return re.sub(r"\r\n?", "\n", text)


def make_stub(solution: str) -> str:
    stub = _SOLUTION.sub(rf"\1{PLACEHOLDER}\n\1raise NotImplementedError\n", solution)
    markers = [solution.count(f"### {end} SOLUTION") for end in ("BEGIN", "END")]
    if markers != [stub.count(PLACEHOLDER)] * 2:
        raise GraderError("A solution's BEGIN SOLUTION and END SOLUTION markers do not pair up.")
    return stub


def without_markers(solution: str) -> str:
    return re.sub(r" *### (BEGIN|END) SOLUTION\n?", "", solution).rstrip()


def functions(text: str) -> dict[str, str]:
    """The text of each top-level function, with any closing marker."""
    lines, found = [*text.split("\n"), ""], {}
    for node in ast.parse(text).body:
        if isinstance(node, ast.FunctionDef):
            end = node.end_lineno or node.lineno
            end += "### END SOLUTION" in lines[end]
            found[node.name] = "\n".join(lines[node.lineno - 1 : end])
    return found


def adapted(stub: str, optional: Collection[str], libraries: Collection[str] | None) -> str:
    """The stub with `optional` tasks marked, and without the imports that a course forbids."""
    for name in optional:
        stub = stub.replace(f"\ndef {name}(", f"\n{OPTIONAL}\ndef {name}(")
    if libraries is None:
        return stub
    allowed, lines = {*libraries, *sys.stdlib_module_names}, stub.split("\n")
    module = ast.parse(stub)
    for node in reversed(module.body):
        if isinstance(node, ast.Import | ast.ImportFrom):
            package = getattr(node, "module", None) or node.names[0].name
            if package.partition(".")[0] not in allowed:
                del lines[node.lineno - 1 : node.end_lineno]
    rule = f"# This course allows the standard library and: {', '.join(libraries)}."
    lines.insert((module.body[0].end_lineno or 0) if ast.get_docstring(module) else 0, rule)
    return "\n".join(lines)
