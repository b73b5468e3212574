"""A file of samples or of labels, however it was saved."""

import io
import re
import unicodedata
from collections.abc import Iterator, Mapping

import numpy as np

from grader import sheets
from grader.checks import Array
from grader.errors import InputError

MAX_TITLE_ROWS = 20
_WORDS = dict.fromkeys(("true", "signal", "sig", "s", "yes"), 1.0)
_WORDS |= dict.fromkeys(("false", "background", "bkg", "bg", "b", "no"), 0.0)


def read_samples(name: str, contents: bytes) -> Array:
    problem = "It should hold one column of numbers."
    for table in _tables(name, contents, {}):
        if isinstance(table, str):
            problem = table
        elif min(table.shape) == 1:
            return table.ravel()[_has_bare_heading(contents) :]
    raise InputError(f"{name} cannot be read. {problem}")


def read_labels(name: str, contents: bytes, ids: Array) -> Array:
    """1 for signal and 0 for background, in the order of `ids`.

    The file holds an ID and a label in each row, or only labels in order, or the signal's IDs.
    """
    problem = f"It should hold an ID and a label, 1 or 0, for each of the {len(ids):,} events."
    for table in _tables(name, contents, _WORDS):
        if isinstance(table, str):
            problem = table
        elif min(table.shape) == 1:
            column = table.ravel()
            column = column[len(column) != len(ids) and _has_bare_heading(contents) :]
            if len(column) == len(ids) and _are_labels(column):
                return (column > 0).astype(float)
            if np.isin(column, ids).all() and len(column) < len(ids):
                return np.isin(ids, column).astype(float)
        elif len(table) == len(ids):  # perhaps with the features, or a score, beside them
            owns = [each for each in table.T if np.array_equal(np.sort(each), np.sort(ids))]
            labels = [each for each in table.T if _are_labels(each)]
            if owns and len(labels) == 1:
                order = np.argsort(owns[0])[np.argsort(np.argsort(ids))]
                return np.asarray(labels[0][order] > 0, dtype=float)
    raise InputError(f"{name} cannot be read. {problem}")


def _has_bare_heading(contents: bytes) -> bool:
    """pandas heads a single column that has no name with a 0."""
    return contents.startswith((b"0\n", b"0\r"))


def _are_labels(column: Array) -> bool:
    return set(column.tolist()) <= {0, 1} or set(column.tolist()) <= {-1, 1}


def _tables(name: str, contents: bytes, words: Mapping[str, float]) -> Iterator[Array | str]:
    """For each separator that the file could have, its numbers or why there are none."""
    if contents.startswith(b"\x93NUMPY"):
        try:
            array = np.load(io.BytesIO(contents), allow_pickle=False).astype(float)
            yield array.reshape(len(array), -1)
        except (ValueError, TypeError, MemoryError):
            yield "It is not an array of numbers."
        return
    for rows in sheets.readings(name, contents, separators=",;\t "):
        yield from _numbers(rows, words)


def _numbers(rows: dict[int, sheets.Row], words: Mapping[str, float]) -> Iterator[Array | str]:
    cells = {line: [cell for cell in row if cell.strip()] for line, row in rows.items()}
    # Words are labels only if they fill the file. Otherwise "signal" is a heading.
    worded = sum(any(cell.strip().lower() in words for cell in row) for row in cells.values())
    words = words if 2 * worded > len(cells) else {}
    values = {line: [_number(cell, words) for cell in row] for line, row in cells.items()}
    is_data = {line: None not in row for line, row in values.items()}
    start = next((line for line in is_data if is_data[line]), 0)
    if not start or list(is_data).index(start) > MAX_TITLE_ROWS:
        return
    lines = [line for line in values if line >= start and not cells[line][0].startswith("#")]
    # pandas heads a column that has no name with 0, and leaves its index's heading empty.
    heading = [cell.strip() for cell in rows[start]]
    is_unnamed = heading == ["0", "1"] and lines[2:] and values[lines[1]][0] not in (0, 1)
    if lines[1:] and (is_unnamed or heading in (["", "0"], ["", "0", "1"])):
        lines.pop(0)
    for line in lines:
        if not is_data[line] or len(values[line]) != len(values[lines[0]]):
            if line != lines[1] or len(lines) < 4:  # else this is not the file's separator
                yield f"Line {line} is not like the others: {' '.join(cells[line])[:60]!r}."
            return
    table = np.array([values[line] for line in lines], dtype=float)
    if not np.isfinite(table).all():
        yield "It holds a number that is too large."
        return
    yield table
    if table.shape[1] > 1 and len(np.unique(table[:, 0])) == len(table):
        is_index = np.array_equal(table[:, 0], table[:, 0].round()) and table[:, 0].min() >= 0
        if is_index:  # the row numbers that pandas and R write
            yield table[:, 1:]


def _number(cell: str, words: Mapping[str, float]) -> float | None:
    text = re.sub(
        r"^\.|(?<=^-)\.",
        "0.",
        unicodedata.normalize("NFKC", cell).strip().strip("[]").replace("−", "-"),
    ).rstrip(".")
    return words.get(text.lower(), sheets.number(text))
