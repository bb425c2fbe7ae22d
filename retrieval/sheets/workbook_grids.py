"""The worksheets of XLSX, XLS and ODS files, with the cells as their programs show them."""

import re
import zipfile
from collections.abc import Iterator
from datetime import date, datetime
from io import BytesIO, StringIO
from typing import IO, Any
from xml.etree.ElementTree import Element, iterparse

from retrieval.errors import UnreadableFileError
from retrieval.sheets import cells
from retrieval.sheets.cells import Amount, Cell, Grid, Merge

SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_MERGED = re.compile(rb'mergeCell ref="([A-Z]+\d+:[A-Z]+\d+)"')
_LABEL = re.compile(r'(?<!\[)[$€£¥₹]|(?<=[" ])[nµmck]?m(?=")')
"""A currency or a length in a number format. "[$" only starts a locale."""
_OFFICE, _TABLE, _TEXT = (
    f"{{urn:oasis:names:tc:opendocument:xmlns:{name}:1.0}}" for name in ("office", "table", "text")
)


def read(data: bytes) -> list[Grid]:
    try:
        if not data.startswith(b"PK"):
            return list(_xls(data))
        archive = zipfile.ZipFile(BytesIO(data))
        if sum(part.file_size for part in archive.infolist()) > 5 * cells.MAX_BYTES:
            raise UnreadableFileError("The workbook unpacks to over 1 GB.")
        if "content.xml" in archive.NameToInfo:
            return list(_ods(archive.open("content.xml")))
        return list(_xlsx(data))
    except UnreadableFileError:
        raise
    except Exception as error:  # The ZIP, XML and workbook readers each have their own.
        raise UnreadableFileError(
            "This is not an XLSX, XLS or ODS workbook, or it has a password. Save it as CSV."
        ) from error


def _xlsx(data: bytes) -> Iterator[Grid]:
    from openpyxl import load_workbook  # It is slow to load.
    from openpyxl.utils import range_boundaries

    for sheet in load_workbook(BytesIO(data), read_only=True, data_only=True).worksheets:
        sheet.reset_dimensions()
        rows = ([_shown(c.value, c.number_format) for c in row] for row in sheet.iter_rows())
        grid = cells.bounded(rows)
        with sheet._get_source() as source:  # Its streaming reader passes over merged cells.
            ranges = (range_boundaries(one.decode()) for one in _MERGED.findall(source.read()))
        merges = ((top - 1, left - 1, bottom, right) for left, top, right, bottom in ranges)
        yield Grid(cells.filled_down(grid, merges), worksheet=sheet.title)


def _xls(data: bytes) -> Iterator[Grid]:
    import xlrd

    book = xlrd.open_workbook(file_contents=data, formatting_info=True, logfile=StringIO())

    def shown(cell: Any) -> Cell:
        if cell.ctype == xlrd.XL_CELL_DATE:
            return xlrd.xldate_as_datetime(cell.value, book.datemode).date()
        if cell.ctype == xlrd.XL_CELL_ERROR:
            return xlrd.error_text_from_code[cell.value]
        value = bool(cell.value) if cell.ctype == xlrd.XL_CELL_BOOLEAN else cell.value
        return _shown(value, book.format_map[book.xf_list[cell.xf_index].format_key].format_str)

    for sheet in book.sheets():
        grid = cells.bounded(map(shown, row) for row in sheet.get_rows())
        merges = ((top, left, bottom, right) for top, bottom, left, right in sheet.merged_cells)
        yield Grid(cells.filled_down(grid, merges), worksheet=sheet.name)


def _shown(value: Any, number_format: str | None) -> Cell:
    if isinstance(value, datetime):
        return value.date()
    if isinstance(value, bool) or not isinstance(value, int | float):
        return value if isinstance(value, date) else "" if value is None else str(value)
    number_format = number_format or ""
    if value % 1 == 0 and re.fullmatch("00+", number_format):  # a padded stock code
        return str(int(value)).zfill(len(number_format))
    # In quotes or after a backslash, the sign is only a label.
    if "%" in re.sub(r'"[^"]*"|\\.', "", number_format):
        return _percent(value)
    label = _LABEL.search(number_format)
    return Amount(value, label[0]) if label else value


def _percent(share: float) -> Amount:
    return Amount(float(f"{100 * share:.13g}"), "%")


def _ods(content: IO[bytes]) -> Iterator[Grid]:
    """Read here, since its libraries drop the per cent signs or load the whole document."""
    rows: list[list[Cell]] = []
    merges: list[Merge] = []
    empty_rows = count = 0
    for _, element in iterparse(content):
        if element.tag == f"{_TABLE}table-row":
            repeats = int(element.get(f"{_TABLE}number-rows-repeated", 1))
            if row := _ods_row(element, len(rows) + empty_rows, merges):
                cells.check_size(count := count + empty_rows + repeats * len(row), 0)
                rows += [[] for _ in range(empty_rows)] + [list(row) for _ in range(repeats)]
            empty_rows = 0 if row else empty_rows + repeats
            element.clear()
        elif element.tag == f"{_TABLE}table":
            name = element.get(f"{_TABLE}name", "")
            yield Grid(cells.filled_down(cells.bounded(rows), merges), worksheet=name)
            rows, merges, empty_rows = [], [], 0


def _ods_row(element: Element, number: int, merges: list[Merge]) -> list[Cell]:
    row: list[Cell] = []
    column = 0
    for cell in element:
        repeats = int(cell.get(f"{_TABLE}number-columns-repeated", 1))
        if (value := _ods_value(cell)) != "":
            cells.check_size(0, column + repeats)
            row += [""] * (column - len(row)) + [value] * repeats
            if spanned := cell.get(f"{_TABLE}number-rows-spanned"):
                merges.append((number, column, number + int(spanned), column + 1))
        column += repeats
    return row


def _ods_value(cell: Element) -> Cell:
    for spaces in cell.iter(f"{_TEXT}s"):
        spaces.text = " "
    text = "\n".join("".join(line.itertext()) for line in cell.findall(f"{_TEXT}p"))
    kind = cell.get(f"{_OFFICE}value-type")
    if kind == "date":
        return date.fromisoformat(cell.attrib[f"{_OFFICE}date-value"][:10])
    if kind not in ("float", "currency", "percentage") or re.fullmatch(r"0\d+", text):
        return text
    number = float(cell.attrib[f"{_OFFICE}value"])
    return _percent(number) if kind == "percentage" else number
