"""Reads a table however a spreadsheet saved it, and writes one that stays text."""

import csv
import io
import re
import unicodedata
import zipfile
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

import charset_normalizer

from grader.errors import InputError
from grader.saving import replacing

MAX_BYTES = 20 * 2**20
MAX_CELLS = 5_000_000
# What Excel and its kin write for Latin and Cyrillic text. A longer list misreads short names.
ENCODINGS = ["utf_8", "utf_16", "cp1252", "cp1251"]

Row = list[str]
_NUMBER = re.compile(r"[+-]?\d+(?:[.,]\d+)?(?:[eE][+-]?\d{1,3})?")


def read_table(path: Path, is_header: Callable[[Row, Row], bool], expected: str) -> dict[int, Row]:
    """The rows from the header on, by line number, without empty ones, and all of one length.

    `is_header` is given each row, and the one after it.
    """
    try:
        with path.open("rb") as file:
            contents = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}.") from error
    for reading in readings(str(path), contents):
        rows = list(reading.items())
        for start, (_, row) in enumerate(rows[:20]):
            if is_header(row, rows[start + 1][1] if start + 1 < len(rows) else []):
                return _squared(dict(rows[start:]), path)
    raise InputError(f"{path} has no header row with {expected}.")


class Reading(dict[int, Row]):
    """The rows that are not empty, by line number, if the file has this `separator`."""

    def __init__(self, rows: Iterable[Row], separator: str) -> None:
        cleaned = ([unicodedata.normalize("NFC", cell) for cell in row] for row in rows)
        super().__init__((line, row) for line, row in enumerate(cleaned, 1) if "".join(row).strip())
        self.separator = separator


def readings(name: str, contents: bytes, separators: str = ",;\t") -> Iterator[Reading]:
    """One for a workbook, or one for each separator that a text file could have."""
    if len(contents) > MAX_BYTES:
        raise InputError(f"{name} is over the limit of {MAX_BYTES // 2**20} MB.")
    if zipfile.is_zipfile(io.BytesIO(contents)):
        yield Reading(_workbook(name, contents), "")
        return
    matches = charset_normalizer.from_bytes(contents, cp_isolation=ENCODINGS, threshold=1.0)
    # Bytes that are valid UTF-8 are that, however odd the text. Misread, a − would be lost.
    text = min(matches, key=lambda match: "utf_8" not in match.could_be_from_charset, default=None)
    if text is None:
        raise InputError(f"{name} is not text in a known encoding. Save it as CSV UTF-8.")
    lines = str(text).lstrip("\ufeff")
    try:
        for mark in separators:
            yield Reading(csv.reader(io.StringIO(lines, newline=""), delimiter=mark), mark)
    except csv.Error as error:
        raise InputError(f"{name} is not a table that can be read: {error}.") from None


def write_table(path: Path, rows: Iterable[Row], *, mark_encoding: bool = True) -> None:
    """UTF-8 with commas. Excel needs the byte-order mark to see that."""
    with replacing(path) as file:
        file.write("\ufeff" * mark_encoding)
        csv.writer(file).writerows([as_text(cell) for cell in row] for row in rows)


def number(cell: str) -> float | None:
    """A number with a decimal point or comma, or None."""
    return float(cell.replace(",", ".")) if _NUMBER.fullmatch(cell.strip()) else None


def plain(cell: str) -> str:
    """For comparing headings and names."""
    return " ".join(cell.casefold().split())


def as_text(cell: str) -> str:
    could_be_formula = re.match(r"\s*[=+\-@].|[\t\r]", cell, re.DOTALL) and number(cell) is None
    return "'" + cell if could_be_formula else cell


def _workbook(name: str, contents: bytes) -> Iterable[Row]:
    import openpyxl

    with zipfile.ZipFile(io.BytesIO(contents)) as archive:
        if sum(info.file_size for info in archive.infolist()) > 10 * MAX_BYTES:
            raise InputError(f"{name} unpacks to over {10 * MAX_BYTES // 2**20} MB.")
    try:
        workbook = openpyxl.load_workbook(io.BytesIO(contents), data_only=True)
    except (KeyError, ValueError, OSError):
        raise InputError(f"{name} is not an Excel workbook. Save it as CSV or .xlsx.") from None
    sheet = workbook.worksheets[0]
    if sheet.max_row * sheet.max_column > MAX_CELLS:
        raise InputError(f"{name} has over {MAX_CELLS:,} cells.")
    return [["" if value is None else str(value) for value in row] for row in sheet.values]


def _squared(rows: dict[int, Row], path: Path) -> dict[int, Row]:
    header = next(iter(rows.values()))
    width = max(index for index, cell in enumerate(header) if cell.strip()) + 1
    for line, row in rows.items():
        if "".join(row[width:]).strip():
            raise InputError(f"{path}, line {line}: there are more cells than headings.")
    return {line: (row + [""] * width)[:width] for line, row in rows.items()}
