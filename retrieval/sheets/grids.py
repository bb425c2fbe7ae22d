"""A CSV or XLSX file's cells."""

import csv
import re
import zipfile
from collections.abc import Iterable, Iterator
from datetime import date, datetime
from io import BytesIO, StringIO
from typing import Any, NamedTuple

from charset_normalizer import from_bytes

from retrieval.errors import UnreadableFileError

MAX_BYTES = 200 * 1024**2
MAX_CELLS = 20_000_000
MAX_COLUMNS = 200
DELIMITERS = ",;\t|"
_ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252"]
Cell = str | float | date


class Grid(NamedTuple):
    rows: list[list[Cell]]
    delimiter: str = ""


def readings(data: bytes) -> Iterator[Grid]:
    """Each sheet of a workbook, or a text file under each delimiter that it may have."""
    if len(data) > MAX_BYTES:
        raise UnreadableFileError(f"The sheet is over the limit of {MAX_BYTES // 1024**2} MB.")
    if data.startswith(b"PK\x03\x04"):
        yield from _workbook(data)
        return
    decoded = from_bytes(data, cp_isolation=_ENCODINGS, threshold=0.8).best()
    if decoded is None or "\0" in (text := str(decoded).lstrip("\ufeff")):
        raise UnreadableFileError("This is not a CSV or XLSX file. Save it as one of those.")
    for delimiter in (mark for mark in DELIMITERS if mark in text):
        rows = csv.reader(
            StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True, strict=True
        )
        try:
            yield Grid(_bounded(rows), delimiter)
        except csv.Error as error:
            if delimiter == max(DELIMITERS, key=text.count):
                raise UnreadableFileError(
                    f"Line {rows.line_num} cannot be read: {error}."
                ) from error


def _workbook(data: bytes) -> list[Grid]:
    from openpyxl import load_workbook  # It is slow to load.

    try:
        if (
            sum(part.file_size for part in zipfile.ZipFile(BytesIO(data)).infolist())
            > 5 * MAX_BYTES
        ):
            raise UnreadableFileError("The workbook unpacks to over 1 GB.")
        grids = []
        for sheet in load_workbook(BytesIO(data), read_only=True, data_only=True).worksheets:
            sheet.reset_dimensions()
            grids.append(Grid(_bounded(map(_shown, row) for row in sheet.iter_rows())))
    except UnreadableFileError:
        raise
    except Exception as error:  # The ZIP, XML and workbook readers each have their own.
        raise UnreadableFileError(
            "This is not an XLSX workbook. Save it as one, or as CSV."
        ) from error
    return grids


def _shown(cell: Any) -> Cell:
    value = cell.value
    if isinstance(value, datetime):
        return value.date()
    if isinstance(value, bool) or not isinstance(value, int | float | date):
        return "" if value is None else str(value)
    if isinstance(value, int) and re.fullmatch("00+", cell.number_format):  # a padded stock code
        return str(value).zfill(len(cell.number_format))
    return value


def _bounded(rows: Iterable[Iterable[Cell]]) -> list[list[Cell]]:
    kept, cells = [], 0
    for row in rows:
        line = [cell.strip() if isinstance(cell, str) else cell for cell in row]
        while line and line[-1] == "":
            line.pop()
        kept.append(line)
        cells += len(line) + 1
        if cells > MAX_CELLS or len(line) > MAX_COLUMNS:
            raise UnreadableFileError(
                f"The sheet has over {MAX_COLUMNS} columns or {MAX_CELLS:,} cells."
            )
    return kept
