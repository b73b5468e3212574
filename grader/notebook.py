"""A saved Jupyter notebook as Python code. Shell commands and magics are never run."""

import ast
import json
import re
import warnings

# Magics that only wrap the Python code that follows them.
_WRAPPERS = r"(?:time|timeit|capture|prun)\b"
_WRAPPING_LINE = re.compile(rf"^([ \t]*)%{_WRAPPERS}(?: +-\w+(?: +\d+)?)* +", re.MULTILINE)
_SPECIAL_LINE = re.compile(
    r"^([ \t]*+)(?:[%!?]|[\w, ]+= *[%!]|[\w.]+\?+ *$|pip install ).*", re.MULTILINE
)


def code_cells(text: str) -> list[str]:
    """The text of each code cell. Raises ValueError if `text` is no notebook."""
    try:
        cells = [cell for cell in json.loads(text)["cells"] if cell["cell_type"] == "code"]
        return ["".join(cell["source"]) for cell in cells]
    except (KeyError, TypeError, RecursionError) as error:
        raise ValueError("it has no list of cells") from error


def as_python(cell: str) -> str:
    """The cell without what only IPython understands, line for line."""
    cell = re.sub(r"\r\n?", "\n", cell).rstrip()
    if cell.lstrip().startswith("%%") and not re.match(rf"\s*%%{_WRAPPERS}", cell):
        return re.sub(r"(?m)^", "# ", cell)  # another language, or a file to write
    if _parses(cell):  # then a line that starts with % continues a formula
        return cell
    return _SPECIAL_LINE.sub(
        lambda line: f"{line[1]}pass  # {line[0].strip()}", _WRAPPING_LINE.sub(r"\1", cell)
    )


def _parses(cell: str) -> bool:
    try:
        with warnings.catch_warnings(action="ignore"):
            ast.parse(cell)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return False
    return True
