"""Writing tables as XLSX."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import chain
from pathlib import Path
from typing import Any

SHEET_ROWS = 1_000_000


def write(tables: Mapping[str, Iterable[Sequence[object]]], path: Path) -> None:
    """A sheet for each table. One that is too long for a sheet goes on in the next."""
    import xlsxwriter  # It is slow to load.

    options = {"constant_memory": True, "tmpdir": str(path.parent), "use_zip64": True}
    with xlsxwriter.Workbook(path, options) as book:
        for name, table in tables.items():
            heading = next(rows := iter(table))
            for count, row in enumerate(chain(rows, [()])):
                part, place = divmod(count, SHEET_ROWS)
                if not place:
                    sheet = _sheet(book, f"{name} {part + 1}" if part else name, heading)
                sheet.write_row(place + 1, 0, row)


def _sheet(book: Any, name: str, heading: Sequence[object]) -> Any:
    sheet = book.add_worksheet(name)
    # Text stays text, even if it looks like a formula or an address.
    sheet.add_write_handler(str, type(sheet).write_string)
    sheet.set_column(0, len(heading) - 1, 16)
    sheet.freeze_panes(1, 0)
    sheet.write_row(0, 0, heading, book.add_format({"bold": True}))
    return sheet
